"""The workflow's ``study`` job: some draws of one study, with one method, on one image."""

from pathlib import Path

from texseg.io.stores import StoreWriter
from texseg.io.truth import read_truth
from texseg.measures.evaluation import check_shapes
from texseg.pipeline.jobs import Job
from texseg.pipeline.sources import check_files, check_unchanged
from texseg.pipeline.tasks.teach import open_course
from texseg.studies.catalogue import get_study
from texseg.studies.experiment import Experiment


def run(job: Job, out: Path, store: StoreWriter) -> None:
    arguments, truth = job.arguments, Path(job.arguments["truth"][0])
    course, planes = open_course(job.method, arguments, out), read_truth(truth)
    check_shapes(course.examples[0].raster.info.shape, planes, f"The truth {truth.name}")
    study, truths = get_study(arguments["study"]), [plane[..., :, :] for plane in planes]
    experiment = Experiment(study, arguments["given"], course, truths, job.image, arguments["seed"])
    store.attributes["trials"] = [vars(trial) for trial in experiment.run(range(*arguments["draws"]))]
    check_files(*arguments["files"])
    check_unchanged(arguments["truth"])
