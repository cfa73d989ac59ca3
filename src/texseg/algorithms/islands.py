"""Doubt for the few regions that hold no mark, where the marks suggest that every class is in one piece."""

import cv2
import numpy as np

from texseg.algorithms.grids import winners

PENALTY = 4.0  # logits; an island that truly looks like its class leads by more, and stays
MOST_OF_IMAGE = 0.15  # in unmarked regions; with more, the classes come in many pieces
MOST_OF_CLASS = 0.55
MOST_SCATTER = 0.15  # the share of marks that lie outside their class's most marked region


def doubt_islands(logits: np.ndarray, y: np.ndarray, x: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """``logits`` (class, y, x), lowered in unmarked regions. The marks' ``labels`` count from 0."""
    decided, islands, scattered = winners(logits), np.zeros(logits.shape, bool), 0
    for label, own in enumerate(islands):
        count, regions = cv2.connectedComponents((decided == label).view(np.uint8), connectivity=4)
        marks = np.bincount(regions[y[labels == label], x[labels == label]], minlength=count)
        scattered += marks[1:].sum() - marks[1:].max(initial=0)
        marks[0] = 1
        own[:] = (marks == 0)[regions]
    if scattered > MOST_SCATTER * len(labels) or islands.sum() > MOST_OF_IMAGE * decided.size:
        return logits
    minor = islands.sum(axis=(1, 2)) < MOST_OF_CLASS * np.bincount(decided.ravel(), minlength=len(logits))
    return logits - np.float32(PENALTY) * (islands & minor[:, None, None])
