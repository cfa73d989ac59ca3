"""Scoring label images against truth files: a run's ``evaluate`` stage, and ``texseg evaluate``."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from texseg.errors import InputError, unknown
from texseg.io.atomic import write_text
from texseg.io.images import open_label_image
from texseg.io.listing import Entry, list_entries
from texseg.io.truth import is_berkeley, read_truth
from texseg.measures import evaluate
from texseg.measures.evaluation import Scores
from texseg.outcomes import Outcome
from texseg.parallel import thread_map
from texseg.raster import Plane
from texseg.score_tables import TABLES, score_tables


def score(
    labels: Plane, truth: Path, *, match_ids: bool, boundaries: np.ndarray | None = None, masked: bool = False
) -> Scores:
    """`evaluate` against a file. Ids are compared only with ids of their own kind: numbers, or colours."""
    truths = read_truth(truth)
    same_kind = getattr(labels, "coloured", False) == getattr(truths[0], "coloured", False)
    comparable = match_ids and same_kind and not is_berkeley(truth)
    name = f"The truth {truth.name}"
    return evaluate(labels, truths, match_ids=comparable, boundaries=boundaries, masked=masked, name=name)


def _pairs(predicted: Path, truth: Path) -> list[Entry]:
    """A folder of truths pairs by stem, and a single file is the truth of every image."""
    truth = truth.expanduser()
    if not truth.is_file():
        entries = list_entries(predicted, truth=truth)
        # A folder against itself, which the listing takes for images that lie among their own truths.
        return [
            replace(e, truth=e.truth or e.image) if e.image.parent == truth.resolve() else e for e in entries
        ]
    entries = list_entries(predicted, ignore={truth.parent.resolve() / truth.name})
    return [replace(entry, truth=truth) for entry in entries]


def _method_name(predicted: Path) -> str:
    """The folder of the predictions; or, for a run's own ``<method>/labels``, the method."""
    folder = predicted.resolve() if predicted.is_dir() else predicted.resolve().parent
    return folder.parent.name if folder.name == "labels" else folder.name


def _doubt(measures: dict[str, float], details: dict[str, Any]) -> str | None:
    """What to say of a pair that was scored as it stands, but may not be meant so."""
    true, predicted = ({cell[side] for cell in details.get("confusion", ())} for side in (0, 1))
    if len(true) == 1 and 0 in predicted:
        return "the truth has one class, since 0 is void. If 0 is a class, number the classes from 1."
    if true and measures["accuracy"] < measures["co"] / 2:
        return "the ids are not the truth's, so read `co`, which matches them first, and not `accuracy`."
    return None


def _check_replaceable(out: Path) -> None:
    if out.exists() and not out.is_file():
        raise InputError(
            f"{out} is not a file. Give --out the name of a CSV file, or leave it out for stdout."
        )
    if out.is_file() and out.stat().st_size:
        with out.open("rb") as file:
            if not file.read(16).startswith((b"image,method,", b"method,images,")):
                raise InputError(f"{out} exists and is not a table of scores. Give --out another name.")


def evaluate_files(
    predicted: Path,
    truth: Path,
    out: Path | None = None,
    *,
    table: str = "metrics",
    regions: bool = False,
    masked: bool = False,
) -> int:
    """Write one of the `TABLES` to ``out`` or stdout, and each problem to stderr. Returns the exit status."""
    if table not in TABLES:
        raise unknown("table", table, TABLES)
    if out:
        _check_replaceable(out)
    method = _method_name(predicted)

    def scored(entry: Entry) -> Outcome | str:
        if entry.problem or not entry.truth:
            return (
                entry.problem or f"{entry.image.name} has no truth. Put a file of the same stem in {truth}."
            )
        try:
            labels = open_label_image(entry.image)
            measures, details = score(labels, entry.truth, match_ids=not regions, masked=masked)
        except InputError as error:
            return f"{entry.stem}: {error}"
        shape = labels.shape[0], labels.shape[1]
        return Outcome(entry.stem, method, shape, {}, measures=measures, evaluation=details)

    results = thread_map(scored, _pairs(predicted, truth))
    outcomes = [result for result in results if isinstance(result, Outcome)]
    problems = [result for result in results if isinstance(result, str)]
    doubts: dict[str, list[str]] = {}
    for outcome in outcomes:
        if doubt := _doubt(outcome.measures, outcome.evaluation):
            doubts.setdefault(doubt, []).append(outcome.image)
    text = score_tables(outcomes, {}).get(TABLES[table])
    if outcomes and not text:
        problems.append(f"There is no table '{table}', since the ids of these images are not compared.")
    for doubt, (first, *others) in doubts.items():
        print(f"Note: in {first}{f' and {len(others)} more' if others else ''}, {doubt}", file=sys.stderr)
    for problem in problems:
        print(problem, file=sys.stderr)
    if out and (text or out.is_file()):  # an earlier table must not outlive a run that scored nothing
        write_text(out, text or "")
    elif text:
        sys.stdout.write(text)
    return int(bool(problems))
