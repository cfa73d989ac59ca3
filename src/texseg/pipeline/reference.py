"""The reference page of the settings, made from their definitions."""

from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

from texseg.declaration import Settings
from texseg.methods import all_methods
from texseg.pipeline.config import RunConfig
from texseg.settings import GENERAL

INTRODUCTION = """\
# Settings

Give a setting as `--set name=value`, under `settings:` in a configuration file, or as a keyword argument in
Python. It goes to every method of the run that has it; `method.name=value`, as in `cfs-sc.refine=none`,
goes to one. A changed setting reruns its stage and those that follow.
`texseg settings` prints this page.
"""


def _shown(value: Any) -> str:
    if value is None or value in ((), {}):
        return "unset"
    return f"`{str(value).lower() if isinstance(value, bool) else value}`"


def _rows(group: type[Settings]) -> Iterator[str]:
    for name, field in group.model_fields.items():
        choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        offered = f" One of {', '.join(map(_shown, choices))}." if choices else ""
        described = f"{field.description}{offered}".replace("|", "\\|")
        if name != "study":
            yield f"| `{name}` | {_shown(field.default)} | {described} |"


def settings_page() -> str:
    header = "| name | default | meaning |\n|---|---|---|"
    lines = [
        INTRODUCTION,
        "## The run",
        "",
        "Keys of `config.yaml`, and options of `texseg run`.",
        "",
        header,
    ]
    lines += [*_rows(RunConfig), "", "## Every method", "", header]
    lines += [row for group in GENERAL for row in _rows(group)]
    for method in all_methods().values():
        lines += ["", f"## {method.name}", "", "| stage | name | default | meaning |\n|---|---|---|---|"]
        rows: dict[str, str] = {}  # a setting that several stages share stands at the first
        for stage in method.stages:
            for row in _rows(stage.settings):
                rows.setdefault(row, f"| {stage.name} {row}")
        lines += rows.values()
    return "\n".join(lines) + "\n"
