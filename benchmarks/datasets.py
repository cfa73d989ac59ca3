"""Benchmark folders: DATA/<set>/images, truth (0 = void), and clicks or strokes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image


@dataclass
class Case:
    path: Path

    def beside(self, folder: str) -> Path | None:
        return next((self.path.parent.parent / folder).glob(f"{self.path.stem}.*"), None)

    @cached_property
    def image(self) -> np.ndarray:
        picture = Image.open(self.path)
        return np.asarray(picture if picture.mode == "L" else picture.convert("RGB"))

    @cached_property
    def truth(self) -> np.ndarray:
        return np.asarray(Image.open(str(self.beside("truth"))))

    @cached_property
    def labels(self) -> np.ndarray:
        """The set's own clicks or strokes, as an image with 0 for unlabelled."""
        if strokes := self.beside("strokes"):
            return np.asarray(Image.open(strokes))
        x, y, label = np.loadtxt(str(self.beside("clicks")), int, delimiter=",", skiprows=1).T
        labels = np.zeros(self.image.shape[:2], np.uint8)
        labels[y, x] = label
        return labels


def cases(data: Path, name: str) -> Iterator[Case]:
    return map(Case, sorted((data / name / "images").iterdir()))
