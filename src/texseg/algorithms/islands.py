"""Doubt for the few regions that hold no mark, where the marks suggest that every class is in one piece.

Strokes on objects that a background surrounds say more. A stroke shows only some of an object's looks, and
the others tend to go to the background. So the objects grow where they are joined to their strokes, and what
merely resembles them elsewhere is doubted more.
"""

import cv2
import numpy as np

from texseg.algorithms.grids import winners

PENALTY = 4.0  # logits; an island that truly looks like its class leads by more, and stays
MOST_OF_IMAGE = 0.15  # in unmarked regions; with more, the classes come in many pieces
MOST_OF_CLASS = 0.55
MOST_SCATTER = 0.15  # the share of marks that lie outside their class's most marked region
# Fitted to people's strokes on photographs, and to drawn ones on tissue, aerial scenes and mosaics:
STROKE_MARKS = (25, 100)  # of the least marked class: from the first to the second, clicks turn into strokes
HEAD_START = 4.0  # logits, of objects over their background
OBJECT_PENALTY = 10.0  # logits more for their islands
MOST_OBJECTS = 0.3  # of the image; with more, no class is a background
MOST_OF_FRAME = 0.1  # of the image's outermost cells, in objects that count as surrounded
MOST_GROWTH = 1.5  # of the objects' area; with more, they have no outline to stop at
MOST_LIKENESS = 0.7  # the islands' lead against the objects'; with more, they are further objects


def _islands(logits: np.ndarray, y: np.ndarray, x: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, int]:
    """Each class's unmarked regions (class, y, x), and the count of marks outside its most marked one."""
    decided, islands, scattered = winners(logits), np.zeros(logits.shape, bool), 0
    for label, own in enumerate(islands):
        count, regions = cv2.connectedComponents((decided == label).view(np.uint8), connectivity=4)
        marks = np.bincount(regions[y[labels == label], x[labels == label]], minlength=count)
        scattered += marks[1:].sum() - marks[1:].max(initial=0)
        marks[0] = 1
        own[:] = (marks == 0)[regions]
    return islands, scattered


def _grow_objects(
    logits: np.ndarray, islands: np.ndarray, y: np.ndarray, x: np.ndarray, labels: np.ndarray
) -> np.ndarray | None:
    """The new logits, or None unless these are strokes on objects. ``islands`` are from `_islands`."""
    say = float(np.interp(np.bincount(labels, minlength=len(logits)).min(), STROKE_MARKS, (0, 1)))
    decided, unmarked = winners(logits), islands.any(axis=0)
    background = np.bincount(decided.ravel()).argmax()
    objects, others = ((decided != background) & part for part in (~unmarked, unmarked))
    frame = np.concatenate([objects[0], objects[-1], objects[:, 0], objects[:, -1]])
    if not say or not 0 < (decided != background).mean() < MOST_OBJECTS or frame.mean() > MOST_OF_FRAME:
        return None
    lead = logits.max(axis=0) - logits[background]
    if others.any() and lead[others].mean() > MOST_LIKENESS * lead[objects].mean():
        return None
    grown = logits.copy()
    grown[background] -= say * HEAD_START
    islands = _islands(grown, y, x, labels)[0]
    if ((winners(grown) != background) & ~islands.any(axis=0)).sum() > MOST_GROWTH * objects.sum():
        return None
    penalties = PENALTY + say * OBJECT_PENALTY * (np.arange(len(logits)) != background)
    return grown - penalties.astype(np.float32)[:, None, None] * islands


def doubt_islands(logits: np.ndarray, y: np.ndarray, x: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """``logits`` (class, y, x), lowered in unmarked regions. The marks' ``labels`` count from 0."""
    islands, scattered = _islands(logits, y, x, labels)
    if scattered > MOST_SCATTER * len(labels) or islands.sum() > MOST_OF_IMAGE * logits[0].size:
        return logits
    areas = np.bincount(winners(logits).ravel(), minlength=len(logits))
    minor = islands.sum(axis=(1, 2)) < MOST_OF_CLASS * areas
    grown = _grow_objects(logits, islands, y, x, labels) if minor.all() else None
    return logits - np.float32(PENALTY) * (islands & minor[:, None, None]) if grown is None else grown
