"""Where another click would teach the most."""

import cv2
import numpy as np

GRID_SIDE = 128  # cells along the longer side; doubt in anything smaller is not worth a click
DOUBT_SIGMA = 1.5  # cells: favours doubtful areas over the thin doubtful line along every boundary
SPACING = 12  # cells between suggestions


def next_clicks(confidence: np.ndarray, labels: np.ndarray, count: int = 5) -> list[tuple[int, int]]:
    """Up to ``count`` pixels as (x, y), far apart, in the least certain areas first.

    ``confidence`` (y, x) is uint8 with 255 for certain, or float in 0..1. Pixels where ``labels`` is 0 are
    masked, and never suggested; nor are certain ones.
    """
    certain = 255 if confidence.dtype.kind in "iu" else 1
    doubt = np.where(labels > 0, certain - confidence, 0).astype(np.float32)
    cell = -(-max(doubt.shape) // GRID_SIDE)
    rows, columns = (np.arange(0, size, cell) for size in doubt.shape)
    totals = np.add.reduceat(np.add.reduceat(doubt, rows, axis=0), columns, axis=1)
    worth = cv2.GaussianBlur(totals, (0, 0), DOUBT_SIGMA) * (totals > 0)
    grid_y, grid_x = np.indices(worth.shape)
    clicks: list[tuple[int, int]] = []
    while len(clicks) < count and worth.max() > 0:
        row, column = np.unravel_index(worth.argmax(), worth.shape)
        block = doubt[rows[row] : rows[row] + cell, columns[column] : columns[column] + cell]
        y, x = np.unravel_index(block.argmax(), block.shape)
        clicks.append((int(columns[column] + x), int(rows[row] + y)))
        worth[np.hypot(grid_y - row, grid_x - column) < SPACING] = 0
    return clicks
