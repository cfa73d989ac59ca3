from collections import defaultdict
from itertools import pairwise

import numpy as np
import pytest
import rasterio.features
import shapely
from scipy import ndimage

from texseg.algorithms import polygons
from texseg.algorithms.polygons import Tracer


def traced(labels, rows):
    """(label, polygon, area in pixels) of each region."""
    tracer = Tracer(labels.shape[1])
    batches = list(tracer.trace(labels[top : top + rows] for top in range(0, len(labels), rows)))
    regions = defaultdict(list)
    for rings in batches:
        for ring, (region, span) in enumerate(
            zip(tracer.regions(rings.piece), pairwise(rings.starts), strict=True)
        ):
            regions[region].append((rings.area[ring], rings.label[ring], rings.points[slice(*span)]))
    found = []
    for rings in regions.values():
        (outline,) = [points for area, _, points in rings if area > 0]
        (label,) = {label for _, label, _ in rings}
        holes = [points for area, _, points in rings if area < 0]
        found.append((label, shapely.Polygon(outline, holes), sum(area for area, _, _ in rings)))
    return found


def assert_exact(labels, rows):
    found = traced(labels, rows)
    assert len(found) == sum(ndimage.label(labels == label)[1] for label in np.unique(labels) if label)
    assert all(polygon.is_valid and polygon.area == area for _, polygon, area in found)
    assert sum(area for *_, area in found) == np.count_nonzero(labels)
    if found:
        painted = rasterio.features.rasterize([(shape, label) for label, shape, _ in found], labels.shape)
        np.testing.assert_array_equal(painted, labels)


@pytest.mark.parametrize("seed", range(40))
def test_noise_gives_one_valid_polygon_for_each_region(seed, monkeypatch):
    monkeypatch.setattr(polygons, "FIRST_CAPACITY", 1)
    random = np.random.default_rng(seed)
    shares = random.dirichlet(np.ones(random.integers(2, 5)))
    labels = random.choice(len(shares), random.integers(1, 50, 2), p=shares).astype(np.uint16)
    assert_exact(labels, rows=int(random.integers(1, 20)))


@pytest.mark.parametrize("shape", [(1, 1), (3, 5), (8, 5000), (5000, 1)])
def test_a_constant_image_is_one_rectangle(shape):
    ((label, polygon, _),) = traced(np.full(shape, 300, np.uint16), rows=512)
    assert label == 300
    assert len(polygon.exterior.coords) == 5
    assert polygon.equals(shapely.box(0, 0, shape[1], shape[0]))


def test_a_region_that_touches_itself_at_a_corner_has_a_hole():
    ((_, polygon, area),) = traced(np.array([[1, 1, 1], [1, 0, 1], [1, 1, 0]]), rows=1)
    assert (area, len(polygon.interiors), polygon.is_valid) == (7, 1, True)


def test_a_comb_that_stays_open_for_long_outgrows_the_table(monkeypatch):
    monkeypatch.setattr(polygons, "FIRST_CAPACITY", 1)
    labels = np.ones((600, 6), np.uint16)
    labels[:, 3:], labels[::2, 1:] = 2, 2
    assert_exact(labels, rows=64)


def test_a_masked_image_has_no_regions():
    assert traced(np.zeros((4, 4), np.uint16), rows=2) == []
