"""The pooled model, copied out of the cache."""

from pathlib import Path
from shutil import copytree, ignore_patterns

from texseg.io.stores import Store, StoreWriter
from texseg.pipeline.jobs import Job
from texseg.pipeline.ledger import Ledger


def run(job: Job, out: Path, store: StoreWriter) -> None:
    with Ledger(out, f"{job.method}.{job.unit}").publishing() as files:
        copytree(
            Store(out / job.inputs[0]).path,
            files.path(f"{job.method}/model.zarr"),
            ignore=ignore_patterns(".*"),
        )
    store.attributes["published"] = files.stamps()
