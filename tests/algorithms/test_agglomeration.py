import numpy as np
import pytest
from scenes import two_textures

from texseg.algorithms import agglomeration
from texseg.algorithms.agglomeration import agglomerate
from texseg.algorithms.colour import lab_planes
from texseg.algorithms.contour_network import find_contours
from texseg.algorithms.region_graph import build_graph, superpixel_graph
from texseg.algorithms.region_tree import join
from texseg.algorithms.texture_cues import describe_textures, three_channels

VALID = np.ones((96, 128), bool)


@pytest.fixture(scope="module")
def maps():
    planes = lab_planes(two_textures()[0] / np.float32(255))
    maps = {"lab": three_channels(planes, VALID), **describe_textures(planes, VALID)}
    maps["odds"], maps["affinity"] = find_contours(maps["lab"], maps["cues"])
    return maps


@pytest.fixture(scope="module")
def basins(maps):
    return superpixel_graph(VALID, maps)


def test_the_graph_holds_each_superpixels_area_and_mean_lightness(maps, basins):
    ids, graph = basins
    for own in range(ids.max() + 1):
        assert graph.outlines[own, 0] == (ids == own).sum()
        assert graph.sums[own, 0] * 25 == pytest.approx(maps["lab"][ids == own, 0].sum(), rel=1e-4)
    assert graph.borders[:, 0].sum() == (ids[1:] != ids[:-1]).sum() + (ids[:, 1:] != ids[:, :-1]).sum()


def test_every_mean_and_histogram_leaves_out_masked_pixels(maps, basins):
    ids, valid = basins[0], np.random.default_rng(0).random(VALID.shape) < 0.8
    graph = build_graph(ids, valid, maps)
    affinity = maps["affinity"].repeat(8, axis=0).repeat(8, axis=1)
    for own in range(ids.max() + 1):
        inside, vectors = (ids == own) & valid, np.split(graph.sums[own], graph.starts[1:-1])
        for index, values in (1, maps["lab"][inside, 1:] / 15), (4, affinity[inside]):
            assert vectors[index] == pytest.approx(values.sum(axis=0), rel=1e-3, abs=1e-2)
            assert graph.squares[own, index] == pytest.approx(np.square(values).sum(), rel=1e-3, abs=1e-2)
        assert [counts.sum() for counts in vectors[graph.first_histogram :]] == [inside.sum()] * 4


def test_merges_join_neighbours_into_one_tree_whose_costs_never_fall(basins):
    graph = basins[1]
    merges, count = agglomerate(graph), len(graph.sums)
    assert count > 10
    assert sorted(merges.nodes.ravel()) == list(range(2 * count - 2))
    assert set(map(tuple, merges.links)) <= set(map(tuple, graph.pairs))
    assert (join(merges.links, np.ones(count, bool)) == 1).all()
    heights = np.concatenate([np.full(count, -np.inf), merges.costs])
    assert (heights[merges.nodes].max(axis=1) <= merges.costs).all()


def test_merged_statistics_equal_those_measured_on_the_merged_regions(maps, basins):
    ids, graph = basins
    merges, count = agglomerate(graph, record=10_000), len(graph.sums)
    row = merges.priced[merges.priced[:, :2].max(axis=1) == count + count // 2][0]
    merged = join(merges.links[: count // 2 + 1], np.ones(count, bool)).astype(np.int32)[ids] - 1
    afresh = agglomerate(build_graph(merged, VALID, maps), record=10_000).priced
    differing = (np.abs(afresh[:, 2:] - row[2:]) > 0.01).sum(axis=1)
    assert differing.min() <= 2  # a new graph knows nothing of the borders removed inside the two regions


def test_the_first_merge_is_the_cheapest_by_a_plain_run_of_the_network(basins):
    graph = basins[1]
    merges = agglomerate(graph, record=len(graph.pairs))
    values = merges.priced[:, 2:]
    for name in agglomeration.LAYERS:
        weights = agglomeration.fitted_weights()[name]
        odds = values @ weights[:-1] + weights[-1]
        values = np.maximum(odds, 0)
    shares = graph.outlines[merges.priced[:, 0].astype(int), 0] / VALID.size
    borders = graph.borders[np.argsort(-graph.borders[:, 0], kind="stable")]
    contour, share = borders[:, agglomeration.ODDS] / borders[:, 0], agglomeration.CONTOUR_SHARE
    smallness = np.log(1 + agglomeration.FULL_SHARE / shares)
    costs = (1 - share) * odds[:, 0] + share * contour - agglomeration.SIZE_WEIGHT * smallness
    assert merges.costs[0] == pytest.approx(costs.min(), abs=1e-3)
    assert merges.nodes[0].tolist() == merges.priced[costs.argmin(), :2].tolist()
