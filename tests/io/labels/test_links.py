import pytest
from label_files import marks_of, save

from texseg import InputError
from texseg.io.labels import class_keys

HEADER = "x1,y1,x2,y2,link\n"


@pytest.mark.parametrize(
    ("must", "cannot"), [("must", "cannot"), ("Must-Link", "CANNOT_LINK"), (1, 0), (1, -1)]
)
def test_links_are_sorted_and_distinct_whichever_way_they_were_given(tmp_path, must, cannot):
    path = save(tmp_path, f"{HEADER}9,8,1,2,{cannot}\n1,2,3,4,{must}\n3,4,1,2,{must}\n5,5,5,5,{must}\n")
    assert class_keys(path) == []
    assert marks_of(path)[0].links.tolist() == [[2, 1, 4, 3, 1], [2, 1, 8, 9, 0]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,1,2,2,must\n2,2,1,1,cannot", "row 3: .* must-link in row 2"),
        (
            "1,1,2,2,must\n4,4,1,1,cannot\n7,7,1,1,must\n3,3,2,2,must\n3,3,4,4,must",
            r"row 3: .* rows 2, 5, 6\.",
        ),
        ("1,1,1,1,cannot", "row 2: .* one pixel"),
        ("1,1,2,2,must\n1,1,2,99,must", "row 3: .* outside"),
        ("1,1,2,2,maybe", "row 2: .* must or cannot"),
    ],
)
def test_faulty_and_contradictory_links_are_named_by_row(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        marks_of(save(tmp_path, HEADER + rows))
