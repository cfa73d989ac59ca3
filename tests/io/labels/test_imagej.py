import numpy as np
import pytest
from label_files import block, marked, marks_of
from roifile import ROI_TYPE, ImagejRoi, roiwrite

from texseg import InputError


def roi(kind, points, name, **fields):
    made = ImagejRoi.frompoints(points, name=name)
    vars(made).update(roitype=kind, **fields)
    return made


def test_areas_count_from_pixel_corners_and_points_and_lines_from_centres(tmp_path):
    rois = [
        ImagejRoi(roitype=ROI_TYPE.RECT, left=2, top=3, right=5, bottom=6, name="fat"),
        roi(ROI_TYPE.POLYGON, [[10, 10], [12, 10], [12, 12], [10, 12]], "fat-1"),
        roi(ROI_TYPE.POINT, [[20.7, 5.2]], "0005-0021", group=9),
        roi(ROI_TYPE.POLYLINE, [[30, 7], [33, 7]], "phase-2"),
    ]
    roiwrite(tmp_path / "a.zip", rois)
    expected = block(2, 3, 5, 6, "fat") | block(10, 10, 12, 12, "fat") | block(30, 7, 34, 8, "phase-2")
    assert marked(tmp_path / "a.zip") == expected | {(21, 5): "9"}


def test_the_counters_of_a_multi_point_selection_are_classes(tmp_path):
    counters = {"counters": np.array([0, 2], np.uint8), "counter_positions": np.zeros(2, np.uint32)}
    roi(ROI_TYPE.POINT, [[1, 2], [3, 4]], "clicks", **counters).tofile(tmp_path / "a.roi")
    assert marked(tmp_path / "a.roi") == {(1, 2): "1", (3, 4): "3"}


def test_a_composite_selection_has_holes(tmp_path):
    def square(a, b):
        return [0, a, a, 1, b, a, 1, b, b, 1, a, b, 4]

    path = np.array(square(1, 4) + square(2, 3), np.float32)
    ring = ImagejRoi(roitype=ROI_TYPE.RECT, multi_coordinates=path, shape_roi_size=len(path), name="a")
    ring.tofile(tmp_path / "a.roi")
    assert marked(tmp_path / "a.roi").keys() == block(1, 1, 4, 4, "a").keys() - {(2, 2)}


def test_a_selection_with_no_class_is_named(tmp_path):
    roiwrite(tmp_path / "a.zip", [roi(ROI_TYPE.POINT, [[1, 2]], "0002-0001")])
    with pytest.raises(InputError, match=r"a.zip, selection 1 \(0002-0001\): it has no class"):
        marks_of(tmp_path / "a.zip")


@pytest.mark.parametrize("name", ["a.roi", "a.zip"])
@pytest.mark.parametrize("length", [0, 30, 70])
def test_a_truncated_file_is_refused(tmp_path, name, length):
    roiwrite(tmp_path / name, roi(ROI_TYPE.POLYGON, [[10, 10], [12, 10], [12, 12], [10, 12]], "a"))
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:length])
    with pytest.raises(InputError, match=f"{name} cannot be read as ImageJ"):
        marks_of(tmp_path / name)
