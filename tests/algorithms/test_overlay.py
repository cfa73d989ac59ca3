import numpy as np
import pytest

from texseg.algorithms.overlay import INK, TINT, WHITE, display, overlay
from texseg.scene import Marks

COLOURS = {2: "#e69f00", 700: "#0072b2"}
ORANGE, BLUE = (230, 159, 0), (0, 114, 178)
GREY = np.full((60, 80, 3), 100, np.uint8)
HALVES = np.repeat([[2, 700]], 40, axis=1).repeat(60, axis=0)


def marks(y, x, label):
    y, x, label = np.broadcast_arrays(y, x, label)
    return Marks(y.astype(np.int32), x.astype(np.int32), label.astype(np.uint16))


@pytest.mark.parametrize(
    "bands, shown",
    [
        ([0.2], [51] * 3),
        ([0.2, 1], [51, 255, 51]),
        ([-0.5, 0.2, 2], [0, 51, 255]),
        ([0, 1, 0, 1, 1], [0, 255, 0]),
    ],
)
@pytest.mark.parametrize("shape", [(1, 1), (3, 5)])
def test_any_number_of_bands_is_shown_in_rgb(bands, shown, shape):
    picture = display(np.tile(np.float32(bands), (*shape, 1)))
    np.testing.assert_array_equal(picture, np.tile(np.uint8(shown), (*shape, 1)), strict=True)


def test_regions_are_tinted_and_lined_with_their_own_colour():
    row = overlay(GREY, HALVES, COLOURS)[30]
    assert row[0] == pytest.approx(TINT * np.array(ORANGE) + (1 - TINT) * 100, abs=0.5)
    assert [tuple(row[x]) for x in (39, 40, 41)] == [ORANGE, WHITE, BLUE]


def test_masked_pixels_show_nothing_of_the_image():
    assert (overlay(GREY, HALVES * (HALVES == 2), COLOURS)[:, 40:] == INK).all()


def test_a_click_is_a_dot_and_a_stroke_a_line_with_a_rim():
    click = overlay(GREY, HALVES, COLOURS, marks([30], [60], 700))
    assert (click[28:33, 58:63] == BLUE).all()
    stroke = overlay(GREY, HALVES, COLOURS, marks(30, np.arange(5, 25), 2))
    assert [tuple(pixel) for pixel in stroke[28:33, 15]] == [WHITE, ORANGE, ORANGE, ORANGE, WHITE]


def test_the_two_kinds_of_link_look_different():
    links = np.array([[10, 5, 10, 30, 1], [50, 5, 50, 70, 0]], np.int32)
    picture = overlay(GREY, HALVES, COLOURS, Marks(links=links))
    assert (tuple(picture[10, 5]), tuple(picture[50, 70])) == (WHITE, INK)


@pytest.mark.parametrize("shape", [(1, 1), (4, 1), (3, 5), (8, 5000)])
def test_tiny_and_long_images_work_and_are_left_unchanged(shape):
    rgb = np.full((*shape, 3), 100, np.uint8)
    picture = overlay(rgb, np.full(shape, 2), COLOURS, marks([0], [0], 2))
    assert (picture.shape, tuple(picture[0, 0])) == (rgb.shape, ORANGE)
    assert (rgb == 100).all()
