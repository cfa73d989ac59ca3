"""A result scored against the truth. No other job opens the truth."""

from pathlib import Path

import numpy as np

from texseg.io.stores import StoreWriter
from texseg.pipeline.jobs import Job
from texseg.pipeline.sources import check_unchanged
from texseg.pipeline.tasks.results import open_result
from texseg.scoring import score


def run(job: Job, out: Path, store: StoreWriter) -> None:
    result, truth = open_result(job, out), job.arguments["truth"]
    labels, boundaries = result.planes["labels"], result.pictures.get("boundaries")
    measures, details = score(
        labels,
        Path(truth[0]),
        match_ids=result.recipe.method.takes_labels and not len(result.example.marks.links),
        boundaries=boundaries if boundaries is not None and boundaries.shape == labels.shape else None,
        masked=True,
    )
    check_unchanged(truth)
    store.attributes |= {"measures": measures, "evaluation": details}
    table = {"measure": np.array(list(measures)), "value": np.array(list(measures.values()), float)}
    store.add("measures", table, {"measure": ["measure"], "value": ["measure"]})
