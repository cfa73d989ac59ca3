"""Ground truth: a label image with 0 for void, or the people's segmentations in a BSDS ``.mat`` file."""

from pathlib import Path

import numpy as np

from texseg.errors import InputError
from texseg.io.images import open_label_image
from texseg.raster import Plane


def is_berkeley(path: Path) -> bool:
    return path.suffix.lower() == ".mat"


def read_truth(path: Path) -> list[Plane]:
    """One plane of ids for each segmentation in the file."""
    if is_berkeley(path):
        return _read_berkeley(path)
    return [open_label_image(path)]


def _read_berkeley(path: Path) -> list[Plane]:
    from scipy.io import loadmat

    try:
        contents = loadmat(path, variable_names=["groundTruth"])
    except Exception as error:  # SciPy raises a different type for each way that a file can be damaged
        raise InputError(
            f"{path.name} cannot be read as a MATLAB file ({error}). Copy it again, or save it with -v7."
        ) from None
    try:
        people = [
            np.ascontiguousarray(cell["Segmentation"].item(), np.int32)
            for cell in contents["groundTruth"].flat
        ]
    except (KeyError, IndexError, TypeError, ValueError):
        people = []
    if not people or any(person.ndim != 2 for person in people):
        raise InputError(
            f"{path.name} holds no `groundTruth` cells with a `Segmentation` each, as a Berkeley (BSDS) file"
            " does. Give such a file, or a label image."
        )
    return list(people)
