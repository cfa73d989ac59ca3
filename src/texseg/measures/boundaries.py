"""Boundary measures: the displacement error, and the counts behind the F measure."""

from collections.abc import Sequence
from math import hypot

import numpy as np

TOLERANCE = 0.0075  # of the diagonal: how far apart two matched pixels may be in the Berkeley benchmark


def boundary_map(labels: np.ndarray, scored: np.ndarray | None = None) -> np.ndarray:
    """The pixels whose 2 x 2 block, right and down, holds two labels and only ``scored`` pixels."""
    across, down = labels[:, :-1] != labels[:, 1:], labels[:-1] != labels[1:]
    edges = np.zeros(labels.shape, bool)
    edges[:, :-1] = across
    edges[:-1] |= down
    edges[:-1, :-1] |= across[1:]
    return edges if scored is None else edges & scored & ~boundary_map(scored)


def _or_frame(edges: np.ndarray) -> np.ndarray:
    """The only boundary of a single region is the image's frame."""
    if edges.any():
        return edges
    frame = np.ones_like(edges)
    frame[1:-1, 1:-1] = False
    return frame


def _mean_distance(start: np.ndarray, goal: np.ndarray) -> float:
    import cv2

    distances = cv2.distanceTransform((~goal).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return float(distances[start].mean(dtype=np.float64))


def displacement_error(edges: np.ndarray, truth_edges: np.ndarray) -> float:
    """BDE: the mean of the two directed mean distances between two boundary maps, in pixels."""
    edges, truth_edges = _or_frame(edges), _or_frame(truth_edges)
    return (_mean_distance(edges, truth_edges) + _mean_distance(truth_edges, edges)) / 2


class BoundaryJudge:
    """The people's boundaries of one image, ready to be matched with any number of boundary maps."""

    def __init__(self, truth_edges: Sequence[np.ndarray]) -> None:
        from texseg.measures.matching import thin

        shape = truth_edges[0].shape
        radius = TOLERANCE * hypot(*shape)
        self._margin = int(radius) + 1  # maps are padded and flat, so that a step needs no bounds check
        self._width = shape[1] + 2 * self._margin
        dy, dx = np.mgrid[-self._margin : self._margin + 1, -self._margin : self._margin + 1].reshape(2, -1)
        lengths = np.hypot(dy, dx)
        near = np.argsort(lengths, kind="stable")[: np.count_nonzero(lengths <= radius)]
        self._steps, self._lengths = (dy * self._width + dx)[near], lengths[near]
        self._people = [thin(self._flat(edges), self._width) for edges in truth_edges]

    def _flat(self, edges: np.ndarray) -> np.ndarray:
        return np.pad(edges, self._margin).ravel()

    def counts(self, edges: np.ndarray) -> list[int]:
        """Human pixels matched, human pixels, output pixels matched to anyone, and output pixels."""
        from texseg.measures.matching import match, thin

        flat = self._flat(edges)
        pixels = thin(flat, self._width)
        number = np.full(len(flat), -1, np.int32)
        number[pixels] = np.arange(len(pixels))
        matched = np.array(
            [match(own, number, len(pixels), self._steps, self._lengths) for own in self._people]
        )
        return [int(matched.sum()), sum(map(len, self._people)), int(matched.any(axis=0).sum()), len(pixels)]

    def curve(self, strength: np.ndarray, thresholds: int) -> list[list[int]]:
        """The `counts` of ``strength >= k / (thresholds + 1)`` for k from 1, with strengths in 0..1."""
        by_size: dict[int, list[int]] = {}  # the maps are nested, so two of one size are the same
        curve = []
        for k in range(1, thresholds + 1):
            edges = strength >= k / (thresholds + 1)
            size = int(np.count_nonzero(edges))
            if size not in by_size:
                by_size[size] = self.counts(edges)
            curve.append(by_size[size])
        return curve
