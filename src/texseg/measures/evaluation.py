"""One segmentation against its truth, or against several people's segmentations."""

from collections.abc import Sequence
from contextlib import suppress
from math import prod
from statistics import fmean
from typing import Any

import numpy as np

from texseg.errors import InputError
from texseg.measures.boundaries import BoundaryJudge, boundary_map, displacement_error
from texseg.measures.classes import class_measures
from texseg.measures.contingency import contingencies
from texseg.measures.pooling import f_measure
from texseg.measures.regions import region_measures
from texseg.raster import Plane

MAX_BDE_PIXELS = 25_000_000  # distance maps need the whole image, at about 14 bytes a pixel
MAX_BOUNDARY_F_PIXELS = 2_100_000  # the tolerance grows with the image, so matching grows faster than it
THRESHOLDS = 33  # of a soft boundary map; the Berkeley benchmark takes 99 and three times as long

Scores = tuple[dict[str, float], dict[str, Any]]


def check_shapes(shape: Sequence[int], truths: Sequence[Plane], name: str) -> None:
    for truth in truths:
        if tuple(truth.shape) != tuple(shape):
            sizes = [f"{own[1]} x {own[0]}" for own in (truth.shape, shape)]
            raise InputError(f"{name} is {sizes[0]} pixels, not {sizes[1]}. Give truth of the same size.")


def _boundary_counts(
    edges: np.ndarray, truth_edges: Sequence[np.ndarray], strength: np.ndarray | None, thresholds: int
) -> dict[str, Any]:
    from texseg.measures.matching import TooDenseError

    judge = BoundaryJudge(truth_edges)
    counts: dict[str, Any] = {}
    with suppress(TooDenseError):
        counts["boundary_counts"] = judge.counts(edges)
        if strength is not None:
            counts["boundary_curve"] = judge.curve(strength, thresholds)
    return counts


def evaluate(
    labels: Plane,
    truths: Sequence[Plane],
    *,
    match_ids: bool,
    boundaries: np.ndarray | None = None,
    masked: bool = False,
    boundary_f: bool | None = None,
    thresholds: int = THRESHOLDS,
    name: str = "The truth",
) -> Scores:
    """The columns of metrics.csv, and plain data for `pool` and the tables of classes.

    ``truths`` have the shape of ``labels``, with 0 for void; each measure is the mean over them.
    ``match_ids`` says that ids are classes, which adds ``accuracy``, ``miou`` and the ``confusion``.
    ``boundaries`` is a soft boundary map of the same shape, uint8 or in 0..1, cut at ``thresholds`` levels.
    ``masked`` leaves out the pixels whose label is 0; otherwise 0 is a label like any other.
    ``boundary_f`` is by default computed unless the truth is one map of classes.
    ``name`` stands for the truth in messages.
    """
    check_shapes(labels.shape, truths, name)
    tables = [table for table in contingencies(labels, truths, masked=masked) if table.total]
    if not tables:
        raise InputError(
            f"{name} is 0, which means void, at every pixel to score. Number its classes from 1."
        )
    each = [region_measures(table) for table in tables]
    measures = {column: fmean(own[column] for own in each) for column in each[0]}
    covered = sum(own["covering"] * table.total for own, table in zip(each, tables, strict=True))
    details: dict[str, Any] = {"covering_areas": [covered, sum(table.total for table in tables)]}
    if match_ids:
        cells = [np.c_[t.truth_ids[t.row], t.output_ids[t.column], t.count.astype(np.int64)] for t in tables]
        details["confusion"] = np.concatenate(cells).tolist()
        measures = class_measures(details["confusion"]) | measures
    if prod(labels.shape) > MAX_BDE_PIXELS:
        return measures, details

    output = labels[..., :, :]
    people = [truth[..., :, :] for truth in truths]
    scored = np.logical_and.reduce([person != 0 for person in ([*people, output] if masked else people)])
    edges, *truth_edges = (boundary_map(own, None if scored.all() else scored) for own in (output, *people))
    measures["bde"] = fmean(displacement_error(edges, own) for own in truth_edges)
    wanted = (len(truths) > 1 or not match_ids) if boundary_f is None else boundary_f
    if wanted and output.size <= MAX_BOUNDARY_F_PIXELS:
        strength = (
            None if boundaries is None else boundaries / (255 if boundaries.dtype == np.uint8 else 1) * scored
        )
        details |= _boundary_counts(edges, truth_edges, strength, thresholds)
    for column, counts in (("boundary_f", "boundary_counts"), ("boundary_ois", "boundary_curve")):
        if counts in details:
            measures[column] = float(f_measure(details[counts]).max())
    return measures, details
