import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from texseg.algorithms import texture_bank
from texseg.algorithms.cell_filters import tap_offsets
from texseg.algorithms.colour import lab_planes, to_lab


def noise(*shape):
    return np.random.default_rng(0).random(shape, np.float32)


def described(pixels, palette=None):
    if palette is None:
        palette = texture_bank.fit_palette(to_lab(pixels).reshape(-1, pixels.shape[2]))
    return texture_bank.describe(lab_planes(pixels), palette), palette


def test_gabor_magnitudes_equal_a_plain_complex_filter():
    image, wavelength = 100 * noise(64, 64), 7.5
    offsets = tap_offsets(1.25 * wavelength, 4)
    y, x = np.meshgrid(offsets, offsets, indexing="ij")
    envelope = np.exp(-(x**2 + y**2) / (2 * (wavelength / 2) ** 2))
    envelope /= envelope.sum()
    patch = image[(29.5 + y).astype(int), (33.5 + x).astype(int)]  # around the centre of cell (7, 8)
    for index, plane in enumerate(np.moveaxis(texture_bank.gabor_magnitudes(image, wavelength, 6, 4), 2, 0)):
        angle = np.pi * index / 6
        wave = envelope * np.exp(2j * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / wavelength)
        assert plane[7, 8] == pytest.approx(abs(((wave - wave.sum() * envelope) * patch).sum()), abs=1e-3)


def test_a_pattern_counts_the_brighter_neighbours_in_their_order():
    image = noise(7, 21)
    codes, padded = texture_bank.local_patterns(image, 2), np.pad(image, 2, "reflect")
    for y, x in np.ndindex(image.shape):
        ring = padded[y : y + 5 : 2, x : x + 5 : 2].ravel()[[0, 1, 2, 5, 8, 7, 6, 3]] >= image[y, x]
        uniform = (ring != np.roll(ring, 1)).sum() <= 2
        assert texture_bank._BRIGHTER_NEIGHBOURS[codes[y, x]] == (ring.sum() if uniform else 9)


@pytest.mark.parametrize("bands", [1, 2, 3, 5])
def test_every_feature_has_a_name_and_histograms_sum_to_one(bands):
    features, palette = described(noise(21, 30, bands))
    names = texture_bank.feature_names(bands, len(palette))
    assert features.shape == (3, 4, len(set(names)))
    for family in ("colour", "pattern 1px", "pattern 2px"):
        shares = features[..., [name.startswith(family) for name in names]] ** 2 - texture_bank.SHARE_FLOOR
        assert np.allclose(shares.sum(axis=2), 1, atol=1e-4)


def test_features_without_direction_turn_with_the_image():
    pixels = gaussian_filter(noise(48, 48, 1), (0.5, 2, 0))
    features, palette = described(pixels)
    turned = np.rot90(described(np.rot90(pixels).copy(), palette)[0], -1)
    assert np.abs(features - turned).max() > 0.5
    assert np.allclose(*map(texture_bank.without_direction, (features, turned)), atol=2e-3)


def test_distances_between_multiband_pixels_are_root_mean_squares():
    pixels = noise(1, 2, 7)
    distance = np.linalg.norm(np.diff(to_lab(pixels), axis=1))
    assert distance == pytest.approx(100 * np.sqrt(np.square(np.diff(pixels, axis=1)).mean()), rel=1e-4)
