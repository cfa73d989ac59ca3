import mahotas
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from texseg.algorithms.haralick import NAMES, NEIGHBOURS, band_pairs, haralick_maps
from texseg.parallel import use_threads


def count_pairs(first, second, levels, offsets=NEIGHBOURS):
    counts = np.zeros((levels, levels))
    for y, x in np.ndindex(first.shape):
        for down, right in offsets:
            for row, column in ((y + down, x + right), (y - down, x - right)):
                if 0 <= row < first.shape[0] and 0 <= column < first.shape[1]:
                    counts[first[y, x], second[row, column]] += 1
    return counts


def entropy(shares):
    return -(shares[shares > 0] * np.log2(shares[shares > 0])).sum()


def variance(shares):
    level = np.arange(len(shares))
    return shares @ (level - shares @ level) ** 2


def plain_features(counts):
    p = counts / counts.sum()
    i, j = np.indices(p.shape)
    rows, columns = p.sum(axis=1), p.sum(axis=0)
    sums, differences = np.bincount((i + j).ravel(), p.ravel()), np.bincount(abs(i - j).ravel(), p.ravel())
    independent = np.outer(rows, columns)
    hxy1 = -(p[p > 0] * np.log2(independent[p > 0])).sum()
    return [
        (p**2).sum(),
        (p * (i - j) ** 2).sum(),
        ((p - independent) * i * j).sum() / np.sqrt(variance(rows) * variance(columns)),
        variance(rows),
        (p / (1 + (i - j) ** 2)).sum(),
        (p * (i + j)).sum(),
        variance(sums),
        entropy(sums),
        entropy(p),
        variance(differences),
        entropy(differences),
        (entropy(p) - hxy1) / max(entropy(rows), entropy(columns)),
        np.sqrt(1 - np.exp(-2 * (entropy(independent) - entropy(p)))),
    ]


def plain_mcc(counts):
    p = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    q = (p / p.sum(axis=1, keepdims=True)) @ (p / p.sum(axis=0)).T
    return np.sqrt(np.sort(np.linalg.eigvals(q).real)[-2])


def textured(levels, shape=(2, 30, 41), smoothing=0.8):
    noise = gaussian_filter(np.random.default_rng(0).random(shape), smoothing)
    return ((noise - noise.min()) / np.ptp(noise) * (levels - 0.01)).astype(np.uint8)


def windows(planes, window, stride, shape, count=12):
    padded = np.pad(planes, [(0, 0), *[(window // 2, window + stride)] * 2], "reflect")
    inside = np.random.default_rng(1).integers(0, shape, (count, 2)).tolist()
    for row, column in [(0, 0), (shape[0] - 1, shape[1] - 1), *inside]:
        top, left = row * stride + stride // 2, column * stride + stride // 2
        yield row, column, padded[:, top : top + window, left : left + window]


@pytest.mark.parametrize("pair", [(0, 0), (0, 1)])
@pytest.mark.parametrize(
    ("levels", "window", "stride"),
    [(8, 7, 1), (32, 23, 1), (256, 9, 1), (256, 23, 8), (100, 3, 4), (16, 5, 2)],
)
def test_thirteen_features_equal_a_brute_force_count(pair, levels, window, stride):
    planes = textured(levels)
    maps = haralick_maps(
        planes, [(pair, name) for name in NAMES[:13]], levels=levels, window=window, stride=stride
    )
    for row, column, pixels in windows(planes, window, stride, maps.shape[1:], 5):
        expected = plain_features(count_pairs(pixels[pair[0]], pixels[pair[1]], levels))
        np.testing.assert_allclose(maps[:, row, column], expected, rtol=1e-5, atol=1e-5)


def test_thirteen_features_equal_those_of_mahotas():
    planes = textured(32)
    maps = haralick_maps(planes, [((0, 0), name) for name in NAMES[:13]], levels=32, window=11)
    for row, column, pixels in windows(planes, 11, 1, maps.shape[1:]):
        counts = sum(mahotas.features.texture.cooccurence(pixels[0], direction) for direction in range(4))
        expected = mahotas.features.texture.haralick_features([counts], use_x_minus_y_variance=True)[0]
        np.testing.assert_allclose(maps[:, row, column], expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("pair", [(0, 0), (0, 1)])
@pytest.mark.parametrize("smoothing", [0, 0.8])
@pytest.mark.parametrize("levels", [5, 16, 256])
def test_maximal_correlation_is_the_root_of_the_second_eigenvalue(pair, smoothing, levels):
    planes = textured(levels, smoothing=smoothing)
    (mcc,) = haralick_maps(planes, [(pair, "maximal_correlation")], levels=levels, window=11)
    for row, column, pixels in windows(planes // max(1, levels // 16), 11, 1, mcc.shape):
        expected = plain_mcc(count_pairs(pixels[pair[0]], pixels[pair[1]], 16))
        assert mcc[row, column] == pytest.approx(expected, abs=2e-3)


def test_the_largest_window_keeps_its_precision():
    planes = textured(256)
    maps = haralick_maps(planes, [((0, 1), name) for name in NAMES[:13]], levels=256, window=127, stride=8)
    row, column, pixels = next(windows(planes, 127, 8, maps.shape[1:]))
    np.testing.assert_allclose(maps[:, row, column], plain_features(count_pairs(*pixels, 256)), rtol=1e-3)


def test_stripes_differ_between_offsets_and_equal_a_count():
    stripes = (np.add.outer(np.arange(20), np.arange(20)) % 4).astype(np.uint8)
    wanted, contrasts = [((0, 0), name) for name in NAMES[:13]], []
    for offset in [(1, 1), (2, 2)]:
        features = haralick_maps(stripes[None], wanted, levels=4, window=9, offsets=[offset])[:, 10, 10]
        counts = count_pairs(stripes[6:15, 6:15], stripes[6:15, 6:15], 4, [offset])
        np.testing.assert_allclose(features, plain_features(counts), atol=1e-5)
        contrasts.append(features[1])
    assert contrasts == [4, 0]


def test_blocks_and_threads_leave_no_trace():
    planes, wanted = textured(64, (1, 150, 300)), [((0, 0), name) for name in NAMES[:13]]
    with use_threads(1):
        whole = haralick_maps(planes, wanted, levels=64, window=5)
    with use_threads(2):
        shifted = haralick_maps(planes[:, 9:, 31:], wanted, levels=64, window=5)
    np.testing.assert_allclose(whole[:, 11:, 33:], shifted[:, 2:, 2:], rtol=1e-6)


def test_matrices_grow_linearly_with_the_bands():
    assert band_pairs(3) == [(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)]
    assert [len(band_pairs(bands)) for bands in (1, 2, 4, 50)] == [1, 3, 8, 100]
