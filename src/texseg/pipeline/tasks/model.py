"""What the stages learned, gathered for tiles and other images."""

from pathlib import Path

from texseg.io.stores import StoreWriter
from texseg.model_store import write_model
from texseg.pipeline.jobs import Job
from texseg.pipeline.sources import check_files
from texseg.pipeline.tasks.teach import open_course


def run(job: Job, out: Path, store: StoreWriter) -> None:
    files = job.arguments["files"]
    predictor = open_course(job.method, job.arguments, out).predictor()
    check_files(*files)
    write_model(store, predictor, {own[0]: (own[1], own[2]) for each in files for own in each["classes"]})
