"""A preview as the pictures and figures that the page shows."""

import base64
import io
from typing import Any

import numpy as np
from PIL import Image

from texseg.algorithms.overlay import colour_table
from texseg.algorithms.suggestions import next_clicks
from texseg.io.classes import ClassTable
from texseg.page.previews import Preview
from texseg.palette import colour_of

SUGGESTIONS = 3
# From doubtful to certain. Lightness alone carries the order, so that colour blindness does not hide it.
CONFIDENCE_COLOURS = ("#fff3b0", "#f79044", "#b5367a", "#4a1078", "#08061c")


def _png(indices: np.ndarray, colours: np.ndarray) -> str:
    """A data address of a palette picture. Index 0 is transparent."""
    picture, file = Image.fromarray(indices), io.BytesIO()
    picture.putpalette(colours.tobytes())
    picture.save(file, "png", compress_level=1, transparency=0, bits=8)
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


def _confidence_png(confidence: np.ndarray, labels: np.ndarray) -> str:
    stops = colour_table(dict(enumerate(CONFIDENCE_COLOURS)), len(CONFIDENCE_COLOURS))
    levels = np.linspace(0, len(stops) - 1, 256)
    colours = np.column_stack([np.interp(levels, range(len(stops)), channel) for channel in stops.T])
    return _png(confidence.clip(1) * (labels > 0), colours.astype(np.uint8))


def layers(preview: Preview, classes: ClassTable) -> dict[str, Any]:
    labels, confidence, window, stride = preview
    counts, entries = np.bincount(labels.ravel()), classes.entries
    ids = (np.flatnonzero(counts[1:]) + 1).tolist()
    index = np.zeros(len(counts), np.uint8)
    index[ids] = np.arange(1, len(ids) + 1)
    colours = {int(index[i]): entries[i][1] if i in entries else colour_of(i) for i in ids}
    found = {
        "window": window._asdict(),
        "stride": stride,
        "overlay": _png(index.take(labels), colour_table(colours, len(ids) + 1)),
        "fractions": {i: float(counts[i] / counts[1:].sum()) for i in ids},
    }
    if confidence is not None:
        clicks = next_clicks(confidence, labels, SUGGESTIONS)
        found["confidence"] = _confidence_png(confidence, labels)
        found["suggestions"] = [(x + window.left, y + window.top) for x, y in clicks]
    return found
