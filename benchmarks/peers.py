"""Other ways to segment from a few clicks. Each maps an image and its labels to class scores.

Scores are (class, y, x) for the clicked classes in ascending order, and the largest wins.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

SMOOTHINGS = (0, 2, 4, 8, 16)  # sigmas for a peer's scores; it is credited with the best for each set
MOST_MARKS = 2000  # of a stroke's pixels that train a classifier
PATCH = 14  # DINOv2's, in pixels
DINO_BLOCKS = 6  # of 12: the earlier half keeps more of texture and position, at half the time


def _marks(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    y, x = np.nonzero(labels)
    step = -(-len(y) // MOST_MARKS)
    return y[::step], x[::step]


def nearest_click(image: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.stack([-distance_transform_edt(labels != label) for label in np.unique(labels[labels > 0])])


def forest(image: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """scikit-image's trainable segmentation."""
    return pooled_forest([image], [labels])(image)


def pooled_forest(images: list[np.ndarray], labels: list[np.ndarray]) -> Callable[[np.ndarray], np.ndarray]:
    """One forest taught on several images, as a function from an image to its scores."""
    from skimage.feature import multiscale_basic_features
    from sklearn.ensemble import RandomForestClassifier

    def describe(image: np.ndarray) -> np.ndarray:
        axis = 2 if image.ndim == 3 else None
        return multiscale_basic_features(image, sigma_min=1, sigma_max=16, channel_axis=axis)

    known = {id(image): describe(image) for image in images}
    samples = [known[id(image)][_marks(own)] for image, own in zip(images, labels, strict=True)]
    trees = RandomForestClassifier(100, random_state=0)
    trees.fit(np.concatenate(samples), np.concatenate([own[_marks(own)] for own in labels]))

    def scores(image: np.ndarray) -> np.ndarray:
        features = known[id(image)] if id(image) in known else describe(image)
        return trees.predict_proba(features.reshape(-1, features.shape[2])).T.reshape(-1, *image.shape[:2])

    return scores


def random_walker(image: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """scikit-image's, at half size: a direct solver is the only one that converges from single pixels."""
    from skimage.segmentation import random_walker

    height, width = labels.shape
    small = cv2.resize(image, (-(-width // 2), -(-height // 2)), interpolation=cv2.INTER_AREA) / 255
    seeds = np.zeros(small.shape[:2], int)
    y, x = np.nonzero(labels)
    seeds[y // 2, x // 2] = np.unique(labels[y, x], return_inverse=True)[1] + 1
    axis = 2 if image.ndim == 3 else None
    scores = random_walker(small, seeds, mode="bf", channel_axis=axis, return_full_prob=True)
    return np.stack([cv2.resize(plane, (width, height)) for plane in scores])


@cache
def _dino() -> Any:
    from transformers import AutoModel

    model = AutoModel.from_pretrained("facebook/dinov2-small").eval()
    model.encoder.layer = model.encoder.layer[:DINO_BLOCKS]
    return model


def dino(image: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Logistic regression on the patch tokens of DINOv2-small. Needs the extra ``dino``."""
    import torch
    from sklearn.linear_model import LogisticRegression

    height, width = labels.shape
    rows, columns = round(height / PATCH), round(width / PATCH)
    rgb = cv2.resize(image if image.ndim == 3 else np.dstack([image] * 3), (columns * PATCH, rows * PATCH))
    standard = (rgb / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)  # ImageNet's, as in training
    with torch.inference_mode():
        output = _dino()(torch.from_numpy(standard.astype(np.float32)).permute(2, 0, 1)[None])
    tokens = output.last_hidden_state[0, 1:].numpy()
    tokens = (tokens - tokens.mean(axis=0)) / tokens.std(axis=0)
    y, x = _marks(labels)
    clicked = tokens[y * rows // height * columns + x * columns // width]
    scores = LogisticRegression(max_iter=500).fit(clicked, labels[y, x]).predict_proba(tokens)
    return np.stack([cv2.resize(plane.reshape(rows, columns), (width, height)) for plane in scores.T])


def smoothed(scores: np.ndarray, sigma: float) -> np.ndarray:
    if not sigma:
        return scores
    return np.stack([cv2.GaussianBlur(plane.astype(np.float32), (0, 0), sigma) for plane in scores])


PEERS = {"nearest": nearest_click, "forest": forest, "walker": random_walker, "dino": dino}
