"""A study as jobs of the workflow: each image's features, as a run has them, and then its draws."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO
from math import ceil
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from texseg.declaration import Settings
from texseg.engine.tiling import tile_side
from texseg.errors import InputError
from texseg.io.listing import Entry, list_entries
from texseg.outcomes import Failure
from texseg.pipeline.config import RunConfig
from texseg.pipeline.jobs import Job, Plan
from texseg.pipeline.planning import MethodPlanner
from texseg.pipeline.sources import file_reference, survey_source
from texseg.pipeline.survey import Survey
from texseg.studies.catalogue import Study, get_study
from texseg.studies.summary import draws_text, headline, summarise, summary_text
from texseg.studies.trial import Trial

TASK = "texseg.studies.task"
DRAWS_A_JOB = 10  # several jobs spread one image over cores, and more draws later keep the earlier ones
SAMPLE_SECONDS = 0.3  # an estimate for one arm of a study that classifies only the sampled pixels

Stores = Mapping[str, dict[str, Any]]


class Request(Settings):
    """The ``study`` of a configuration."""

    name: str
    draws: int | None = Field(None, ge=1, le=10_000)
    seed: int = Field(0, ge=0)


def _request(config: RunConfig) -> Request:
    try:
        request = Request.model_validate(config.study)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"The study's `{first['loc'][0]}` is not valid. {first['msg']}.") from None
    if config.labels or config.method or config.pool or config.model:
        raise InputError(
            "A study has its own methods and draws its labels. Leave out labels, method, pool and model."
        )
    return request


def _add_jobs(planner: MethodPlanner, entry: Entry, config: RunConfig, request: Request) -> None:
    study, recipe, survey = get_study(request.name), planner.recipe, planner.survey
    if entry.problem:
        raise InputError(entry.problem)
    for kind in ("truth", "mask") if config.mask else ("truth",):
        if not getattr(entry, kind):
            folder = getattr(config, kind) or "the sample sheet"
            raise InputError(f"{entry.image.name} has no {kind}. Add {entry.stem}.png to {folder}.")
    source = survey_source(entry, recipe.reading, None, survey)
    if tile_side(source.info, recipe):
        raise InputError(f"{entry.image.name} is too large to study whole. Crop it, or raise `memory`.")
    method = recipe.method
    arms = {name: own for name, own in study.recipes(config.settings).items() if own.method is method}
    causes = {
        "the truth": survey.digest(entry.truth),
        "the settings": {name: [dict(stage) for stage in own.stages.values()] for name, own in arms.items()},
        "the seed": request.seed if method.takes_labels else None,
        "its code": survey.code(TASK, *(stage.module for stage in method.stages)),
    }
    (features,) = chain = planner.teach([source], portable=False, stages=1)
    arguments = planner.course(chain) | {"study": study.name, "given": config.settings, "seed": request.seed}
    arguments["truth"] = file_reference(entry.truth)
    draws = (request.draws or study.draws) if method.takes_labels else 1
    seconds = SAMPLE_SECONDS if study.axis else method.seconds_per_megapixel * source.info.pixels / 1e6 / 2
    for number in range(ceil(draws / DRAWS_A_JOB)):
        span = [number * DRAWS_A_JOB, min((number + 1) * DRAWS_A_JOB, draws)]
        planner.add(
            "study",
            source,
            TASK,
            chain,
            part=f"{study.name}-{number}",
            causes=causes | {"the draws": span},
            arguments=arguments | {"draws": span},
            seconds=seconds * len(arms) * (span[1] - span[0]),
            memory_bytes=2 * features.memory_bytes,
        )


@dataclass(frozen=True)
class _Results:
    study: Study
    jobs: Sequence[Job]
    out: Path

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"studies/{self.study.name}{ending}" for ending in (".csv", "-draws.csv", ".png"))

    def _trials(self, stores: Stores) -> list[Trial]:
        """Of the images whose every job succeeded, so that all arms are compared on the same images."""
        failed = {job.image for job in self.jobs if job.output not in stores}
        done = sorted((job for job in self.jobs if job.image not in failed), key=lambda job: job.image)
        return [Trial(**own) for job in done for own in stores[job.output].get("trials", ())]

    def files(self, stores: Stores, _: list[Failure]) -> dict[str, str | bytes]:
        from texseg.studies.plots import plot

        study, trials, picture = self.study, self._trials(stores), BytesIO()
        estimates = summarise(trials, study.arms[0].name)
        contents: list[str | bytes] = [summary_text(estimates, study.axis)]
        if trials:
            plot(picture, study, trials, estimates)
            contents += [draws_text(trials, study.axis), picture.getvalue()]
        return dict(zip(self.names, contents, strict=False))

    def describe(self, stores: Stores) -> list[str]:
        if not (trials := self._trials(stores)):
            return []
        lines = (
            [] if self.study.axis else headline(summarise(trials, self.study.arms[0].name), self.study.shown)
        )
        return [*lines, f"Table: {self.out / self.names[0]}", f"Plot: {self.out / self.names[-1]}"]


def plan_study(config: RunConfig, survey: Survey) -> Plan:
    assert config.images
    request = _request(config)
    study = get_study(request.name)
    recipes = study.recipes(config.settings)
    entries = list_entries(config.images, None, config.truth, config.mask)
    if not any(entry.truth or entry.problem for entry in entries):
        raise InputError(
            f"A study needs truth. Give --truth a folder with files such as {entries[0].stem}.png."
        )
    jobs: list[Job] = []
    failures: list[Failure] = []
    for name in study.methods:
        recipe = next(own for own in recipes.values() if own.method.name == name)
        planner = MethodPlanner(recipe, survey)
        for entry in entries:
            try:
                _add_jobs(planner, entry, config, request)
            except InputError as error:
                failures.append(Failure(entry.stem, name, str(error)))
        jobs += planner.jobs
    failed = {failure.image for failure in failures}
    jobs = [job for job in jobs if job.image not in failed]
    results = _Results(study, jobs, config.out)
    return Plan(
        jobs,
        failures,
        results.files,
        results.names,
        key=survey.code(__name__),
        describe=results.describe,
        name=f"study-{study.name}",
        prunes=False,
    )
