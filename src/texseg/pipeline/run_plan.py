"""From a configuration to the plan of a segmentation run."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from texseg.engine.predictor import lesson_pixel_size, working_shape
from texseg.engine.tiling import tile_side
from texseg.errors import InputError, some_of
from texseg.io.classes import ClassTable, known_names
from texseg.io.listing import Entry, list_entries
from texseg.methods import default_method
from texseg.model_store import SavedModel
from texseg.outcomes import Failure
from texseg.pipeline.config import RunConfig
from texseg.pipeline.jobs import Job, Plan
from texseg.pipeline.planning import MethodPlanner, ModelSource
from texseg.pipeline.sources import Source, check_teaches, file_reference, label_classes, survey_source
from texseg.pipeline.survey import Survey
from texseg.pipeline.tables import TABLES, Conclusion
from texseg.score_tables import TABLE_NAMES
from texseg.settings import Recipe, resolve


def _entries(config: RunConfig) -> list[Entry]:
    assert config.images
    own = {config.out / name for name in (*TABLES, "classes.csv")}
    entries = list_entries(config.images, config.labels, config.truth, config.mask, ignore=own)
    for kind in ("labels", "truth", "mask"):
        given = getattr(config, kind)
        if given and not any(getattr(entry, kind) or entry.problem for entry in entries):
            raise InputError(
                f"No file in {given} is named after an image. Give each its image's stem, "
                f"as in {entries[0].stem}{'.csv' if kind == 'labels' else '.png'}."
            )
    return entries


def _recipes(config: RunConfig, saved: SavedModel | None, *, labelled: bool) -> list[Recipe]:
    names = list(
        dict.fromkeys(config.method or [saved.method if saved else default_method(labelled=labelled)])
    )
    recipes = resolve(names, config.settings)
    taught = [recipe.method.name for recipe in recipes if recipe.method.takes_labels]
    if saved and taught != [saved.method]:
        raise InputError(f"{config.model} is a {saved.method} model. Leave --method out to apply it.")
    if not saved and not labelled and (taught or config.pool):
        subject = f"The method {taught[0]}" if taught else "--pool"
        raise InputError(f"{subject} needs labels. Give --labels, or make some with `texseg label`.")
    if not saved:
        return recipes
    return [saved.recipe(config.settings, names) if r.method.takes_labels else r for r in recipes]


class _RunPlanner:
    def __init__(self, config: RunConfig, survey: Survey) -> None:
        self.config, self.survey = config, survey
        self.entries = _entries(config)
        self.saved = SavedModel.open(config.model) if config.model else None
        self.recipes = _recipes(config, self.saved, labelled=any(entry.labels for entry in self.entries))
        self.failures: list[Failure] = []
        self.table = ClassTable.read(config.out / "classes.csv")
        self.notes: list[str] = []
        for name, class_id in known_names(config.out).items():
            self.table.alias(name, class_id)
        if self.saved:
            self._enter_model_classes(self.saved)
        if any(recipe.method.takes_labels for recipe in self.recipes):
            self._enter_label_classes()

    @contextmanager
    def _failing_alone(self, entry: Entry, method: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.failures.append(Failure(entry.stem, method, str(error)))

    def _enter_model_classes(self, saved: SavedModel) -> None:
        for class_id, (name, colour) in saved.classes.items():
            here = self.table.entries.get(class_id, (None,))[0]
            if self.table.find(name) == class_id or (here and name == str(class_id)):
                continue
            if here not in (None, str(class_id)) or self.table.find(name) is not None:
                raise InputError(
                    f"The model's class {class_id} is '{name}', but {self.config.out / 'classes.csv'} "
                    "says otherwise. Use another output folder."
                )
            if here:
                self.table.remove(class_id)
            self.table.define(str(class_id), name, colour)

    def _enter_label_classes(self) -> None:
        keys = []
        for entry in self.entries:
            try:
                keys += label_classes(entry.labels, self.survey) if entry.labels else []
            except InputError:
                continue  # it is raised again, and reported, when the image is planned
        self.table.add(keys)

    def _source(self, entry: Entry, recipe: Recipe) -> Source:
        config, takes_labels = self.config, recipe.method.takes_labels
        if entry.problem:
            raise InputError(entry.problem)
        if config.mask and not entry.mask:
            raise InputError(f"{entry.image.name} has no mask. Add {entry.stem}.png to {config.mask}.")
        if takes_labels and not (entry.labels or config.pool or self.saved):
            raise InputError(
                f"{entry.image.name} has no label file. Add {entry.stem}.csv to "
                f"{config.labels or 'the sample sheet'}, or use --pool to learn from those that do."
            )
        source = survey_source(entry, recipe.reading, self.table if takes_labels else None, self.survey)
        foreign = [
            name for own, name, _ in source.files["classes"] if self.saved and own not in self.saved.classes
        ]
        if foreign:
            raise InputError(f"{entry.labels} has the class '{foreign[0]}', which the model lacks.")
        return source

    def _classes(self, ids: Any) -> list[Any]:
        entries = self.table.entries
        return [[class_id, *entries[class_id]] for class_id in sorted(set(ids))]

    def _teachers(self, sources: Sequence[Source], recipe: Recipe) -> list[Source]:
        teachers = []
        size = lesson_pixel_size([source.info for source in sources if source.files["classes"]])
        for source in (source for source in sources if source.files["classes"]):
            with self._failing_alone(source.entry, recipe.method.name):
                working_shape(source.info, size)
                check_teaches(source, recipe.reading, self.survey, whole=not tile_side(source.info, recipe))
                teachers.append(source)
        return teachers

    def jobs(self, recipe: Recipe) -> list[Job]:
        name, planner = recipe.method.name, MethodPlanner(recipe, self.survey)
        sources = []
        for entry in self.entries:
            with self._failing_alone(entry, name):
                sources.append(planner.unpack(self._source(entry, recipe), self.config.out))
        model: ModelSource | None = None
        classes: list[Any] = []
        if recipe.method.takes_labels and self.saved:
            path, classes = self.saved.store.path, self._classes(self.saved.classes)
            model = ModelSource(
                str(path), self.saved.pixel_size, [], self.survey.digest(path), file_reference(path)
            )
        elif recipe.method.takes_labels and self.config.pool:
            if not (teachers := self._teachers(sources, recipe)):
                self.failures.append(Failure("", name, "No image has usable labels, so no model was taught."))
                return []
            failed = {failure.image for failure in self.failures if failure.method == name}
            sources = [source for source in sources if source.entry.stem not in failed]
            classes = self._classes(own[0] for source in teachers for own in source.files["classes"])
            model = planner.model(planner.teach(teachers, portable=True), teachers, portable=True)
            planner.publish(model)
            stems = some_of([source.entry.stem for source in teachers])
            self.notes.append(f"{name} learns from {len(teachers)} of {len(self.entries)} images: {stems}")
        for source in sources:
            with self._failing_alone(source.entry, name):
                planner.segment(source, model, classes or source.files["classes"])
        return planner.jobs


def plan_run(config: RunConfig, survey: Survey) -> Plan:
    planner = _RunPlanner(config, survey)
    jobs = [job for recipe in planner.recipes for job in planner.jobs(recipe)]
    conclusion = Conclusion(config, planner.recipes, planner.entries, jobs, planner.table)
    key = [
        config.model_dump(mode="json"),
        [(entry.stem, entry.group) for entry in planner.entries],
        planner.table.entries,
        survey.code("texseg.pipeline.tables"),
    ]
    tables = ["report.html", "areas.csv", "run.json"]
    tables += ["groups.csv", "next_clicks.csv"] * any(own.method.takes_labels for own in planner.recipes)
    tables += TABLE_NAMES * any(entry.truth for entry in planner.entries)
    return Plan(
        jobs,
        planner.failures,
        conclusion.files,
        tuple(tables),
        key,
        lambda: planner.table.save(config.out),
        conclusion.describe,
        planner.notes,
    )
