"""GeoJSON and LabelMe, and through them the rules that all drawn shapes share."""

import base64
import io
import tracemalloc

import numpy as np
import pytest
import shapely
from label_files import Blank, block, marked, marks_of, save
from PIL import Image
from rasterio.warp import transform

from texseg import InputError
from texseg.io.labels.outlines import fill
from texseg.io.labels.placing import MAX_MARKS

UTM = {"transform": (10, 0, 500_000, 0, -10, 4_000_000), "crs": "EPSG:32631"}


def feature(geometry, name, /, **properties):
    properties = properties or {"objectType": "annotation", "classification": name and {"name": name}}
    return {"type": "Feature", "geometry": geometry.__geo_interface__, "properties": properties}


def geojson(folder, *features, **more):
    return save(folder, {"type": "FeatureCollection", "features": features, **more}, "a.geojson")


@pytest.mark.parametrize("seed", range(5))
def test_filling_agrees_with_a_test_of_every_pixel_centre(seed):
    area = shapely.make_valid(shapely.Polygon(np.random.default_rng(seed).uniform(0, 50, (12, 2))))
    y, x = np.indices((50, 50))
    found = np.zeros((50, 50), int)
    np.add.at(found, fill(np.array([area]))[:2], 1)
    assert (found == shapely.contains_xy(area, x + 0.5, y + 0.5)).all()


def test_qupath_points_lines_and_holes(tmp_path):
    ring = shapely.box(10, 10, 20, 20) - shapely.box(12, 12, 18, 18)
    features = [
        feature(ring, "=1+1"),
        feature(shapely.MultiPoint([(3.9, 5.9), (10.2, 10.2)]), "<b>x"),
        feature(shapely.LineString([(30.5, 2.5), (34.5, 2.5)]), "line"),
        feature(shapely.box(0, 0, 60, 40), None),
        feature(shapely.box(0, 0, 50, 40), "Region*"),
    ]
    expected = {
        place: "=1+1" for place in block(10, 10, 20, 20, "").keys() - block(12, 12, 18, 18, "").keys()
    }
    expected |= {(3, 5): "<b>x", (10, 10): "<b>x"} | block(30, 2, 35, 3, "line")
    assert marked(geojson(tmp_path, *features)) == expected
    assert marked(save(tmp_path, features, "list.json")) == expected


def test_an_inner_polygon_wins_and_a_partial_overlap_is_left_out(tmp_path):
    inner, outer, beside = shapely.box(2, 2, 4, 4), shapely.box(0, 0, 10, 10), shapely.box(8, 0, 70, 10)
    found = marked(geojson(tmp_path, feature(inner, "a"), feature(outer, "b"), feature(beside, "c")))
    assert found == block(0, 0, 8, 10, "b") | block(2, 2, 4, 4, "a") | block(10, 0, 60, 10, "c")


def test_crossed_and_tiny_polygons_still_count(tmp_path):
    bow_tie = shapely.Polygon([(0, 0), (10, 10), (10, 0), (0, 10)])
    found = marked(
        geojson(tmp_path, feature(bow_tie, "a"), feature(shapely.box(20.1, 20.1, 20.3, 20.3), "b"))
    )
    assert (found[1, 5], found[8, 5], found[20, 20]) == ("a", "a", "b")
    assert (5, 1) not in found


def test_a_polygon_loses_its_masked_part_and_follows_the_pyramid_level(tmp_path):
    path = geojson(tmp_path, feature(shapely.box(0, 8, 24, 16), "a"))
    assert marked(path, Blank(masked_before=3, downsample=4)) == block(3, 2, 6, 4, "a")


@pytest.mark.parametrize(
    ("geometry", "message"),
    [
        (shapely.Point(61, 5), "x=61, y=5 is outside a.tif"),
        (shapely.box(100, 0, 110, 10), "outside"),
        (shapely.MultiPoint([(1, 1), (9, 9)]), "masked or nodata"),
        (shapely.box(0, 0, 2, 9), "masked or nodata"),
        (shapely.Point(30.7, 30.2), "two classes: 'b' here and 'a' in feature 1"),
        (shapely.box(10, 10, 20, 20), "two classes: 'b' here and 'a' in feature 2"),
    ],
)
def test_a_faulty_shape_is_named(tmp_path, geometry, message):
    sound = feature(shapely.Point(30, 30), "a"), feature(shapely.box(10, 10, 20, 20), "a")
    with pytest.raises(InputError, match=f"a.geojson, feature 3: .*{message}"):
        marks_of(geojson(tmp_path, *sound, feature(geometry, "b")), Blank(masked_before=2))


@pytest.mark.parametrize(
    ("crs", "declared"), [("EPSG:32631", False), ("OGC:CRS84", False), ("EPSG:3857", True)]
)
def test_map_coordinates_are_reprojected_onto_the_image(tmp_path, crs, declared):
    def project(xy):
        return np.transpose(transform("EPSG:32631", crs, *xy.T))

    lake = shapely.transform(shapely.box(500_100, 3_999_800, 500_200, 3_999_950), project)
    more = {"crs": {"type": "name", "properties": {"name": crs}}} if declared else {}
    path = geojson(tmp_path, feature(lake, "", Class="water", name="Lake"), **more)
    assert marked(path, Blank(**UTM)) == block(10, 5, 20, 20, "water")


def test_degrees_of_another_place_are_not_taken_for_pixels(tmp_path):
    with pytest.raises(InputError, match=r"lies outside a\.tif"):
        marks_of(geojson(tmp_path, feature(shapely.box(20, 20, 20.1, 20.1), "", label=1)), Blank(**UTM))
    assert marked(geojson(tmp_path, feature(shapely.Point(20, 20), "a")), Blank(**UTM)) == {(20, 20): "a"}


def test_huge_polygons_are_thinned_repeatably_and_small_ones_kept(tmp_path):
    shapes = {"a": shapely.box(0, 0, 90_000, 50_000), "b": shapely.Point(50_000, 75_000).buffer(20_000)}
    small = feature(shapely.box(95_000, 10, 95_010, 20), "a")
    features, slide = [feature(shape, name) for name, shape in shapes.items()], Blank((100_000, 100_000))
    tracemalloc.start()
    marks, _ = marks_of(geojson(tmp_path, *features, small), slide)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 250e6 and MAX_MARKS / 4 < len(marks.y) <= MAX_MARKS
    assert (marks.x >= 95_000).sum() == 100
    assert np.ptp(marks.x[marks.label == 2]) > 30_000
    assert shapely.contains_xy(shapes["b"], marks.x + 0.5, marks.y + 0.5)[marks.label == 2].all()
    again, _ = marks_of(geojson(tmp_path, small, *features[::-1]), slide)
    assert np.array_equal(again.x, marks.x) and np.array_equal(again.y, marks.y)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{", "not valid JSON"),
        ({"images": []}, "neither GeoJSON"),
        ("3", "neither GeoJSON"),
        ([feature(shapely.Point(1, 1), None)], "no classes"),
        ([{"geometry": None, "properties": {"id": 1, "cover": "sea"}}], "properties are cover, id"),
        ([{"geometry": {"type": "Polygon", "coordinates": [1]}, "properties": {"label": 1}}], "feature 1"),
        ({"shapes": [{"label": "a", "points": [[1, 1]]}]}, "shape 1"),
        (
            {
                "shapes": [{"label": "a", "points": [[1, 1]], "shape_type": "point"}],
                "imageHeight": 80,
                "imageWidth": 120,
            },
            "120 x 80",
        ),
    ],
)
def test_other_json_gets_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=f"a.json.*{message}"):
        marks_of(save(tmp_path, content, "a.json"))


def test_every_labelme_shape(tmp_path):
    png = io.BytesIO()
    Image.fromarray(np.array([[1, 0, 1], [1, 1, 0]], np.uint8)).save(png, "png")
    shapes = [
        ("box", "rectangle", [[6, 6], [2, 2]]),
        ("__ignore__", "polygon", [[4, 0], [9, 0], [9, 9], [4, 9]]),
        ("disc", "circle", [[20, 20], [21, 20]]),
        ("dot", "point", [[30.9, 1.1]]),
        ("path", "linestrip", [[40, 5], [42, 5], [42, 6]]),
        ("mask", "mask", [[50, 30], [52, 31]]),
    ]
    mask = base64.b64encode(png.getvalue()).decode()
    document = {"shapes": [{"label": a, "shape_type": b, "points": c, "mask": mask} for a, b, c in shapes]}
    expected = block(2, 2, 4, 6, "box") | block(19, 19, 21, 21, "disc") | {(30, 1): "dot"}
    expected |= block(40, 5, 43, 6, "path") | {(42, 6): "path"}
    expected |= dict.fromkeys([(50, 30), (52, 30), (50, 31), (51, 31)], "mask")
    assert marked(save(tmp_path, document, "a.json")) == expected


@pytest.mark.parametrize(
    ("name", "remedy"), [("a.gpkg", "GeoJSON"), ("a.qpdata", "QuPath"), ("a.xlsx", "CSV")]
)
def test_labels_in_their_programs_own_format_get_the_way_to_export_them(tmp_path, name, remedy):
    with pytest.raises(InputError, match=f"{name}.*labels.*{remedy}"):
        marks_of(save(tmp_path, "content", name))
