import cv2
import numpy as np
from scipy.ndimage import correlate, gaussian_filter

from texseg.algorithms.contour_network import DEPTHS, MIRRORS, find_contours, fitted_weights, pixel_inputs


def plain_network(pixels, cues, weights):
    def dense(name, maps):
        return maps @ weights[name] + weights[f"{name}_bias"]

    def convolved(name, maps):
        kernels = np.moveaxis(weights[name], 3, 0)
        sums = [correlate(maps, own, mode="constant")[..., len(kernels) // 2] for own in kernels]
        return np.maximum(np.dstack(sums) + weights[f"{name}_bias"], 0)

    def folded(maps):
        return np.dstack([maps[y::2, x::2] for y, x in np.ndindex(2, 2)])

    levels = [convolved("entry", folded(pixels))]
    for level in range(1, 5):
        maps = np.maximum(
            dense(f"down{level}", folded(levels[-1])) + (dense("cues", cues) if level == 2 else 0), 0
        )
        for depth in range(DEPTHS[level]):
            maps = maps + convolved(f"encode{level}{depth}", maps)
        levels.append(maps)
    for level in (3, 2, 1, 0):
        levels[level] += cv2.resize(dense(f"up{level}", levels[level + 1]), None, fx=2, fy=2)
        levels[level] += convolved(f"decode{level}", levels[level])
    odds = dense("contour", levels[0]).reshape(*levels[0].shape[:2], 2, 2).swapaxes(1, 2)
    return odds.reshape(pixels.shape[:2]), dense("affinity", levels[2])


def test_the_network_equals_its_plain_form_on_each_mirrored_image():
    random, weights = np.random.default_rng(0), fitted_weights()
    lab = random.uniform(0, 60, (32, 96, 3)).astype(np.float32)
    cues = random.normal(size=(4, 12, len(weights["cues"]))).astype(np.float32)
    flips = [np.s_[::y, ::x] for y, x in MIRRORS]
    odds, embeddings = zip(
        *(
            [own[flip] for own in plain_network(pixel_inputs(lab)[flip], cues[flip], weights)]
            for flip in flips
        ),
        strict=True,
    )
    found = find_contours(lab, cues)
    assert np.allclose(found[0], np.mean(odds, axis=0), atol=1e-3)
    assert np.allclose(found[1], np.dstack(embeddings) / 2, atol=1e-3)


def test_the_detail_of_a_tall_image_has_no_seam():
    lab = np.random.default_rng(0).uniform(0, 60, (300, 20, 3)).astype(np.float32)
    detail = lab[..., 0] - gaussian_filter(lab[..., 0], 2, mode="mirror")
    expected = detail / (gaussian_filter(np.abs(detail), 4, mode="mirror") + 1)
    assert np.allclose(pixel_inputs(lab)[..., 3], expected, atol=1e-4)


def test_a_mirrored_image_has_mirrored_contours():
    random = np.random.default_rng(0)
    lab = random.uniform(0, 60, (64, 96, 3)).astype(np.float32)
    cues = random.normal(size=(8, 12, len(fitted_weights()["cues"]))).astype(np.float32)
    odds, mirrored = find_contours(lab, cues)[0], find_contours(lab[:, ::-1].copy(), cues[:, ::-1])[0]
    assert np.ptp(odds) > 0.5
    assert np.allclose(odds, mirrored[:, ::-1], atol=1e-3)
