"""The pooled model, copied out of the cache."""

from pathlib import Path
from shutil import copytree

from texseg.io.stores import Store, StoreWriter
from texseg.pipeline.jobs import Job
from texseg.pipeline.ledger import Ledger


def run(job: Job, out: Path, store: StoreWriter) -> None:
    with Ledger(out, f"{job.method}.{job.unit}").publishing() as files:
        copytree(Store(out / job.inputs[0]).path, files.path(f"{job.method}/model.zarr"))
    store.attributes["published"] = files.stamps()
