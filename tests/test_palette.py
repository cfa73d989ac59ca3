import re

from texseg.palette import colour_of


def test_every_id_has_a_colour_and_the_first_few_hundred_differ():
    colours = [colour_of(class_id) for class_id in range(1, 65_536)]
    assert all(re.fullmatch("#[0-9a-f]{6}", colour) for colour in colours)
    assert len(set(colours[:300])) == 300
    assert "#000000" not in colours
