import cv2
import numpy as np
import pytest
from label_files import Blank, block, marked, marks_from_array, marks_of
from PIL import Image

from texseg import InputError
from texseg.io.labels.placing import MAX_MARKS

IDS = np.zeros((40, 60), np.uint8)
IDS[5:8, 3:20], IDS[30, 40] = 1, 2
RED, BLUE = (255, 0, 0, 255), (0, 0, 255, 255)


def strokes(first, second):
    return block(3, 5, 20, 8, first) | {(40, 30): second}


def saved(folder, image, name="a.png", **options):
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(folder / name, **options)
    return folder / name


def indexed(ids, *colours):
    image = Image.fromarray(ids)
    image.putpalette([channel for colour in colours for channel in colour[:3]])
    return image


def test_grey_values_and_palette_indices_are_ids(tmp_path):
    opaque = np.dstack([IDS, IDS, IDS, np.full_like(IDS, 255)])
    for image in (IDS, opaque, indexed(IDS, (0, 0, 0), RED, BLUE), indexed(IDS, (255,) * 3, (0,) * 3, BLUE)):
        assert marked(saved(tmp_path, image)) == strokes("1", "2")
    assert marked(saved(tmp_path, IDS * np.uint16(300), "a.tif")) == strokes("300", "600")


@pytest.mark.parametrize("ground", [(0, 0, 0, 255), (255, 255, 255, 255), (9, 9, 9, 0)])
def test_colours_name_the_classes_on_any_plain_ground(tmp_path, ground):
    assert marked(saved(tmp_path, np.uint8([ground, RED, BLUE])[IDS])) == strokes("#ff0000", "#0000ff")


def test_black_is_a_class_on_a_transparent_ground(tmp_path):
    image = np.uint8([(0, 0, 0, 0), (0, 0, 0, 255), (255, 255, 255, 255)])[IDS]
    assert marked(saved(tmp_path, image)) == strokes("#000000", "#ffffff")


@pytest.mark.parametrize("options", [{}, {"transparency": 2}])
def test_a_palette_whose_ground_is_not_first_is_read_by_colour(tmp_path, options):
    image = indexed((IDS + 2) % 3, RED, BLUE, (0, 0, 0))
    assert marked(saved(tmp_path, image, **options)) == strokes("#ff0000", "#0000ff")


def test_smoothed_edges_make_no_classes(tmp_path):
    image = np.zeros((40, 60, 3), np.uint8)
    cv2.line(image, (5, 5), (50, 30), RED, 3, cv2.LINE_AA)
    cv2.line(image, (5, 30), (50, 8), BLUE, 3, cv2.LINE_AA)
    found = marked(saved(tmp_path, image))
    assert set(found.values()) == {"#ff0000", "#0000ff"}
    assert (found[5, 5], found[5, 30]) == ("#ff0000", "#0000ff")


def test_what_is_not_a_scribble_of_this_image_is_refused(tmp_path):
    photograph = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)
    for path, message in [
        (saved(tmp_path, photograph, "b.png"), "plain colour"),
        (saved(tmp_path, photograph[..., 0], "c.png"), "limit of 64"),
        (saved(tmp_path, IDS, "d.jpg"), "JPEG"),
        (saved(tmp_path, IDS[:, :50], "e.png"), "50 x 40 pixels and a.tif is 60 x 40"),
    ]:
        with pytest.raises(InputError, match=f"{path.name}.*{message}"):
            marks_of(path)


def test_a_stroke_loses_its_masked_part_but_a_class_is_not_lost_silently(tmp_path):
    path = saved(tmp_path, IDS)
    assert marked(path, Blank(masked_before=10)) == block(10, 5, 20, 8, "1") | {(40, 30): "2"}
    with pytest.raises(InputError, match="class '1', as at x=3, y=5, lies wholly on masked"):
        marks_of(path, Blank(masked_before=30))


def test_a_fully_painted_large_image_is_thinned_and_keeps_its_small_class():
    labels = np.ones((2100, 2100), np.uint8)
    labels[2000:2003, 7] = 2
    marks = marks_from_array(labels, Blank(labels.shape))
    assert MAX_MARKS / 4 < len(marks.y) < MAX_MARKS
    assert (marks.label == 2).sum() == 3 and (labels[marks.y, marks.x] == marks.label).all()
