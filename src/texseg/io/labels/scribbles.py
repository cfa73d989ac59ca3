"""Scribble images: class ids, or strokes of colour on a plain ground."""

from pathlib import Path

from texseg.io.images import open_label_image
from texseg.io.labels.indexed import Indexed


def read_scribbles(path: Path) -> Indexed:
    return Indexed(path.name, open_label_image(path))
