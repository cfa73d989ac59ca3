"""The CSV tables of scores, for a run and for ``texseg evaluate`` alike."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from texseg.io.tables import table_text
from texseg.measures import pool
from texseg.measures.classes import class_scores
from texseg.outcomes import Outcome

TABLES = {
    "metrics": "metrics.csv",
    "pooled": "metrics_pooled.csv",
    "confusion": "confusion.csv",
    "classes": "class_metrics.csv",
}
TABLE_NAMES = tuple(TABLES.values())


def records_text(records: Sequence[Mapping[str, Any]]) -> str:
    """CSV with a column for every key; a record that lacks one has an empty cell."""
    header = list(dict.fromkeys(key for record in sorted(records, key=len, reverse=True) for key in record))
    return table_text(header, [[record.get(key) for key in header] for record in records])


def _pooled(outcomes: Sequence[Outcome]) -> Iterable[dict[str, Any]]:
    for method in dict.fromkeys(outcome.method for outcome in outcomes):
        own = [outcome for outcome in outcomes if outcome.method == method]
        figures = pool([outcome.measures for outcome in own], [outcome.evaluation for outcome in own])
        yield {"method": method, "images": len(own), **figures}


def _confusion(outcome: Outcome, names: Mapping[int, str]) -> Iterable[dict[str, Any]]:
    for true, predicted, pixels in outcome.evaluation.get("confusion", ()):
        yield {
            "image": outcome.image,
            "method": outcome.method,
            "true_class": true,
            "predicted_class": predicted,
            "pixels": pixels,
            "true_name": names.get(true),
            "predicted_name": names.get(predicted),
        }


def _classes(outcome: Outcome, names: Mapping[int, str]) -> Iterable[dict[str, Any]]:
    for key, score in class_scores(outcome.evaluation.get("confusion", ())).items():
        place = {"image": outcome.image, "method": outcome.method, "class": key, "name": names.get(key)}
        yield place | score._asdict()


def score_tables(outcomes: Sequence[Outcome], names: Mapping[int, str]) -> dict[str, str]:
    """The text of each of `TABLE_NAMES` that has rows. ``names`` are those of the classes, by id."""
    scored = [outcome for outcome in outcomes if outcome.measures]
    tables = (
        [{"image": outcome.image, "method": outcome.method, **outcome.measures} for outcome in scored],
        list(_pooled(scored)),
        [record for outcome in scored for record in _confusion(outcome, names)],
        [record for outcome in scored for record in _classes(outcome, names)],
    )
    return {name: records_text(rows) for name, rows in zip(TABLE_NAMES, tables, strict=True) if rows}
