import numpy as np
from scipy.ndimage import correlate

from texseg.algorithms.contour_network import _convolve, find_contours, fitted_weights


def test_convolution_agrees_with_scipy():
    random = np.random.default_rng(0)
    maps, kernel = random.normal(size=(5, 7, 3)).astype(np.float32), random.normal(size=(3, 3, 3, 2))
    expected = [correlate(maps, kernel[..., out], mode="constant")[..., 1] for out in range(2)]
    assert np.allclose(_convolve(maps, kernel.astype(np.float32)), np.dstack(expected), atol=1e-5)


def test_a_mirrored_image_has_mirrored_contours():
    random = np.random.default_rng(0)
    lab = random.uniform(0, 60, (64, 96, 3)).astype(np.float32)
    cues = random.normal(size=(8, 12, len(fitted_weights()["cues"]))).astype(np.float32)
    odds, mirrored = find_contours(lab, cues)[0], find_contours(lab[:, ::-1].copy(), cues[:, ::-1])[0]
    assert np.ptp(odds) > 0.5
    assert np.allclose(odds, mirrored[:, ::-1], atol=1e-3)
