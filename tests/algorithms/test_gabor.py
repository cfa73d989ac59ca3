import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.signal import fftconvolve
from skimage.filters import gabor_kernel

from texseg.algorithms.gabor import ACROSS, ALONG, ANGLES, SMOOTHING, WAVELENGTHS, gabor_maps, gabor_reach
from texseg.scene import Window


def noise(shape):
    return np.random.default_rng(0).random(shape, np.float32)


@pytest.mark.parametrize("scale", [0, 1, 2])
@pytest.mark.parametrize("angle", [0, 45])
def test_maps_equal_a_convolution_with_the_kernel(scale, angle):
    wavelength = WAVELENGTHS[scale]
    image = noise((320, 288)) * np.linspace(0.2, 1, 288, dtype=np.float32)
    kernel = gabor_kernel(
        1 / wavelength, np.radians(angle), sigma_x=ALONG * wavelength, sigma_y=ACROSS * wavelength
    )
    padded = np.pad(image - image.mean(), [(side // 2,) * 2 for side in kernel.shape], "edge")
    expected = gaussian_filter(abs(fftconvolve(padded, kernel, "valid")), SMOOTHING * wavelength)
    (found,) = gabor_maps(image[None], [(0, scale, angle)], 1)
    margin = gabor_reach(scale).margin
    inner = slice(margin, -margin)  # a reduced image has another edge to repeat
    np.testing.assert_allclose(found[inner, inner], expected[inner, inner], rtol=0.06)
    assert np.abs(found / expected - 1)[inner, inner].mean() < 0.015


@pytest.mark.parametrize("scale", [0, 3])
@pytest.mark.parametrize("angle", ANGLES)
def test_a_wave_excites_its_own_filter_most(scale, angle):
    y, x = np.indices((160, 160))
    phase = (x * np.cos(np.radians(angle)) + y * np.sin(np.radians(angle))) / WAVELENGTHS[scale]
    bank = [(0, one, other) for one in range(7) for other in ANGLES]
    responses = gabor_maps(np.cos(2 * np.pi * phase, dtype=np.float32)[None], bank, 4)[:, 20, 20]
    assert bank[responses.argmax()] == (0, scale, angle)


@pytest.mark.parametrize("scale", [0, 3])
def test_a_window_with_its_reach_gives_the_values_of_the_whole(scale):
    margin, step = gabor_reach(scale)
    image, wanted = noise((1, 500, 500)), [(0, scale, angle) for angle in ANGLES]
    start = Window(224, 224, 272, 272).grow(margin, max(step, 4)).top
    whole = gabor_maps(image, wanted, 4)[:, 56:68, 56:68]
    part = gabor_maps(image[:, start : 272 + margin, start : 272 + margin], wanted, 4)
    first = (224 - start) // 4
    np.testing.assert_allclose(part[:, first : first + 12, first : first + 12], whole, rtol=0.015)
