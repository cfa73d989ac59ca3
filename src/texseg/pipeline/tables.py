"""The end of a run: stale results taken away, and the tables and the report made from what succeeded."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

import texseg
from texseg.errors import some_of
from texseg.io.classes import ClassTable
from texseg.io.listing import Entry
from texseg.io.tables import table_text
from texseg.measures import pool
from texseg.outcomes import Failure, Outcome, RunSummary
from texseg.pipeline.cache import prune
from texseg.pipeline.config import RunConfig
from texseg.pipeline.jobs import POOL, Job, unit_of
from texseg.pipeline.ledger import Ledger
from texseg.pipeline.survey import NUMERICAL_LIBRARIES
from texseg.score_tables import TABLE_NAMES, score_tables
from texseg.settings import Recipe

TABLES = ("report.html", "areas.csv", "groups.csv", "next_clicks.csv", "run.json", *TABLE_NAMES)
AREA_COLUMNS = ("image", "method", "class", "pixels", "fraction", "area", "unit", "name", "group")
GROUP_COLUMNS = ("group", "method", "class", "images", "mean", "low", "high", "name")
Stores = Mapping[str, dict[str, Any]]


@dataclass
class Conclusion:
    config: RunConfig
    recipes: Sequence[Recipe]
    entries: Sequence[Entry]
    jobs: Sequence[Job]
    table: ClassTable

    def _outcomes(self, stores: Stores) -> list[Outcome]:
        by_image: dict[tuple[str, str], list[Job]] = defaultdict(list)
        for job in self.jobs:
            if job.output in stores:
                by_image[job.image, job.method].append(job)
        outcomes = []
        for entry, method in ((entry, recipe.method) for entry in self.entries for recipe in self.recipes):
            own = {job.rule: stores[job.output] for job in by_image[entry.stem, method.name]}
            if "export" not in own:
                continue
            outcome = Outcome(**own["export"]["outcome"])
            outcome.group = entry.group
            outcome.pixels = {int(class_id): pixels for class_id, pixels in outcome.pixels.items()}
            if scored := own.get("evaluate"):
                outcome.measures, outcome.evaluation = scored["measures"], scored["evaluation"]
            for job in by_image[entry.stem, method.name]:
                outcome.seconds[job.rule] = outcome.seconds.get(job.rule, 0) + stores[job.output]["seconds"]
            outcomes.append(outcome)
        classes = {own for outcome in outcomes if outcome.confidence is not None for own in outcome.pixels}
        for outcome in outcomes:
            if outcome.confidence is not None:
                outcome.pixels = {own: outcome.pixels.get(own, 0) for own in sorted(classes)}
        return outcomes

    def _withdraw_stale(self, stores: Stores) -> None:
        """A failed image keeps no result of an earlier run. A removed one's is moved aside, not lost."""
        out, methods = self.config.out, {recipe.method.name for recipe in self.recipes}
        images = {unit_of(entry.stem): str(entry.image) for entry in self.entries}
        current = {
            (job.method, job.unit) for job in self.jobs if job.rule == "export" and job.output in stores
        }
        for owner in Ledger.owners(out):
            method, _, unit = owner.partition(".")
            if method not in methods or (method, unit) in current:
                continue
            ledger = Ledger(out, owner)
            if unit in images or (unit == POOL and self.config.pool):
                ledger.withdraw(keep=unit == POOL or ledger.origin != images[unit])
            elif ledger.origin and not Path(ledger.origin).exists():
                ledger.withdraw(keep=True)
                prune(out, method, {unit}, keep=())

    def _area_rows(self, summary: RunSummary) -> Iterator[tuple[Any, ...]]:
        for outcome in summary.outcomes:
            total, names = (
                sum(outcome.pixels.values()),
                summary.classes if outcome.confidence is not None else {},
            )
            unit = outcome.pixel_area and f"{outcome.unit}²"
            for class_id, pixels in outcome.pixels.items():
                area = outcome.pixel_area and pixels * outcome.pixel_area
                name = names.get(class_id, (None,))[0]
                measured = pixels, pixels / max(total, 1), area, unit
                yield outcome.image, outcome.method, class_id, *measured, name, outcome.group

    def files(self, stores: Stores, failures: list[Failure]) -> dict[str, str]:
        from texseg.report import render
        from texseg.report.groups import group_fractions

        self._withdraw_stale(stores)
        libraries = {name: version(name) for name in (*NUMERICAL_LIBRARIES, "zarr", "snakemake")}
        summary = RunSummary(
            self._outcomes(stores),
            failures,
            self.table.entries,
            {recipe.method.name: recipe.values() for recipe in self.recipes},
            {"texseg": texseg.__version__, "python": python_version(), **libraries},
            pooled=bool(self.config.pool or self.config.model),
        )
        names = {class_id: name for class_id, (name, _) in summary.classes.items()}
        record = self.config.model_dump(mode="json", exclude={"study"})
        record |= {
            "method": list(summary.settings),
            "settings": summary.settings,
            "versions": summary.versions,
        }
        files = {
            "report.html": render(summary, self.config.out),
            "areas.csv": table_text(AREA_COLUMNS, self._area_rows(summary)),
            "run.json": json.dumps(record, indent=2) + "\n",
            **score_tables(summary.outcomes, names),
        }
        if groups := [(*row, names.get(row[2])) for row in group_fractions(summary)]:
            files["groups.csv"] = table_text(GROUP_COLUMNS, groups)
        if clicks := [(o.image, o.method, *place) for o in summary.outcomes for place in o.next_clicks]:
            files["next_clicks.csv"] = table_text(("image", "method", "x", "y"), clicks)
        return files

    def describe(self, stores: Stores) -> list[str]:
        outcomes = self._outcomes(stores)
        done, lines = Counter(outcome.method for outcome in outcomes), []
        for method in (recipe.method.name for recipe in self.recipes):
            line = f"{method}: {done[method]} of {len(self.entries)} images"
            if scored := [outcome for outcome in outcomes if outcome.method == method and outcome.measures]:
                figures = pool([own.measures for own in scored], [own.evaluation for own in scored])
                if "accuracy" in figures:
                    line += f"; accuracy {figures['accuracy']:.1f}%, mean IoU {figures['miou']:.1f}%"
                else:
                    line += f"; PRI {figures['pri']:.3f}, VoI {figures['voi']:.2f}"
                line += f" on the {len(scored)} with truth" if len(scored) < done[method] else ""
            lines.append(line)
        if unfamiliar := sorted({outcome.image for outcome in outcomes if outcome.unfamiliar}):
            lines.append(f"Warning: unlike the model's training set: {some_of(unfamiliar)}")
        return [*lines, f"Report: {self.config.out / 'report.html'}"]
