from itertools import product

import numpy as np
import pytest

from texseg.algorithms.potts import NEIGHBOURS, potts_beliefs, squared_steps


def edges(shape):
    for (index, (dy, dx)), y, x in product(enumerate(NEIGHBOURS), *map(range, shape)):
        if y + dy < shape[0] and 0 <= x + dx < shape[1]:
            yield index, (y, x), (y + dy, x + dx)


def problem(seed, shape, classes):
    random = np.random.default_rng(seed)
    weights = np.zeros((4, *shape), np.float32)
    for index, pixel, _ in edges(shape):
        weights[index, *pixel] = random.uniform(0, 0.3)
    return random.random((classes, *shape), np.float32), weights


def raster_order_beliefs(cost, weights, passes):
    """TRW-S as published: one pixel at a time, forwards and then backwards."""
    links = {pixel: {} for pixel in np.ndindex(cost.shape[1:])}
    for index, one, other in edges(cost.shape[1:]):
        links[one][other] = links[other][one] = weights[index, *one]
    messages = {(one, other): np.zeros(len(cost)) for one in links for other in links[one]}
    beliefs = np.zeros_like(cost)
    for forwards in [True, False] * passes:
        for pixel in sorted(links, reverse=not forwards):
            beliefs[:, *pixel] = cost[:, *pixel] + sum(messages[other, pixel] for other in links[pixel])
            for other, weight in links[pixel].items():
                if (other > pixel) == forwards:
                    own = beliefs[:, *pixel] / 4 - messages[other, pixel]
                    messages[pixel, other] = np.minimum(own - own.min(), weight)
    return beliefs


@pytest.mark.parametrize("shape", [(1, 1), (1, 6), (6, 1), (2, 2), (5, 12), (11, 4), (19, 40)])
def test_fronts_give_the_beliefs_of_raster_order(shape):
    cost, weights = problem(0, shape, 3)
    assert np.allclose(potts_beliefs(cost, weights, 3), raster_order_beliefs(cost, weights, 3), atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_two_classes_reach_the_least_cost(seed):
    cost, weights = problem(seed, (3, 3), 2)

    def total(labels):
        cuts = sum(weights[i, *one] for i, one, other in edges((3, 3)) if labels[one] != labels[other])
        return cuts + np.take_along_axis(cost, labels[None], 0).sum()

    least = min(total(np.reshape(labels, (3, 3))) for labels in product((0, 1), repeat=9))
    assert total(potts_beliefs(cost, weights, 40).argmin(axis=0)) == pytest.approx(least, abs=1e-4)


def test_steps_are_squared_distances_and_infinite_outside():
    planes = np.random.default_rng(0).random((2, 3, 4), np.float32)
    expected = np.full((4, 3, 4), np.inf)
    for index, one, other in edges((3, 4)):
        expected[index, *one] = np.square(planes[:, *one] - planes[:, *other]) @ (1, 4)
    assert np.allclose(squared_steps(planes, np.float32([1, 2])), expected)
