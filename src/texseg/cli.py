"""The ``texseg`` command. Whatever is slow to import is imported by the command that needs it."""

import gc
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import texseg
from texseg.errors import InputError, describe
from texseg.studies.catalogue import STUDIES

app = typer.Typer(
    help="Divide images into regions by colour and texture, from a few clicks per class or from none.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Images = Annotated[Path, Argument(metavar="IMAGES", help="An image, a folder of them, or a sample sheet.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="The output folder.  [default: results]")]
Sets = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="A setting; repeat for more. `texseg settings` lists them."),
]
Cores = Annotated[int | None, Option(min=1, metavar="N", help="The cores to use.  [default: all]")]
Profile = Annotated[str, Option(metavar="NAME", help="laptop, slurm, or the folder of a Snakemake profile.")]
DryRun = Annotated[
    bool, Option("--dry-run", "-n", help="Say what would run and why, and what it would cost.")
]


def _settings(assignments: Sequence[str] | None) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for assignment in assignments or ():
        key, equals, value = (part.strip() for part in assignment.partition("="))
        if not equals or not key:
            raise InputError(f"--set {assignment} needs the form KEY=VALUE, as in --set regions=5.")
        settings[key] = {"": None, "null": None}.get(value.lower(), value)
    return settings


def _execute(
    context: typer.Context,
    *layers: dict[str, Any],
    cores: int | None,
    profile: str = "laptop",
    dry_run: bool = False,
    as_json: bool = False,
) -> None:
    from texseg.parallel import available_cores
    from texseg.pipeline.bridge import open_session
    from texseg.pipeline.config import parse_config
    from texseg.pipeline.explain import explain
    from texseg.pipeline.launch import launch, profile_path
    from texseg.pipeline.progress import showing_progress

    profile_path(profile)
    session, cores = open_session(parse_config(*layers)), cores or available_cores()
    if dry_run:
        print(*explain(session, cores), sep="\n")
        _end(session.failure_lines(session.plan.failures))
        return
    try:
        session.lock()
        with showing_progress(session, as_json=as_json):
            launch(session, cores, profile, context.obj)
    finally:
        session.close()
    if not session.begun:  # the flags asked Snakemake for something other than a run
        return
    failures = session.failure_lines(session.failures)
    if as_json:
        print(
            json.dumps({"finished": True, "report": str(session.out / "report.html"), "failures": failures})
        )
    else:
        ran = sum(job.output in session.stores for job in session.pending)
        cached = len(session.jobs) - len(session.pending)
        print(
            f"Ran {ran} jobs; {cached} were cached." if session.pending or failures else "Nothing to be done."
        )
        print(*session.plan.notes, *session.plan.describe(session.stores), sep="\n")
    _end(failures)


def _end(failures: Sequence[str]) -> None:
    sys.stdout.flush()
    for message in failures:
        print(f"Error: {message}", file=sys.stderr)
    if failures:
        raise typer.Exit(1)


@app.command()
def demo(context: typer.Context, out: Out = None, cores: Cores = None) -> None:
    """Run the example through every method."""
    _execute(context, {"out": out}, cores=cores)


@app.command(
    epilog="Whatever follows a lone -- goes to Snakemake.", context_settings={"allow_extra_args": True}
)
def run(
    context: typer.Context,
    images: Annotated[
        Path | None, Argument(metavar="IMAGES", help="An image, a folder of them, or a sample sheet.")
    ] = None,
    labels: Annotated[Path | None, Option(metavar="PATH", help="Label files, named as the images.")] = None,
    truth: Annotated[Path | None, Option(metavar="PATH", help="True label images to score against.")] = None,
    method: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="guided or cfs-sc with labels, hierarchy or mdscct without; repeatable."),
    ] = None,
    out: Out = None,
    pool: Annotated[bool, Option("--pool", help="Learn from the labelled images, apply to all.")] = False,
    model: Annotated[Path | None, Option(metavar="PATH", help="Apply a saved model.zarr.")] = None,
    mask: Annotated[Path | None, Option(metavar="PATH", help="Masks, nonzero where pixels count.")] = None,
    config: Annotated[Path | None, Option(metavar="FILE", help="YAML with the keys of config.yaml.")] = None,
    assignments: Sets = None,
    cores: Cores = None,
    profile: Profile = "laptop",
    dry_run: DryRun = False,
    progress_json: Annotated[bool, Option("--progress-json", help="Report as lines of JSON.")] = False,
) -> None:
    """Segment images, and write labels, overlays, areas and a report."""
    from texseg.pipeline.config import read_config_file

    if context.args:
        raise InputError(
            f"There is one IMAGES, so '{context.args[0]}' is too much. For several images give their folder; "
            "labels follow --labels."
        )
    from_file = read_config_file(config) if config else {}
    if not images and not from_file.get("images"):
        raise InputError("Give IMAGES: a file, a folder or a sample sheet. `texseg demo` runs the example.")
    paths = {"images": images, "labels": labels, "truth": truth, "mask": mask, "model": model, "out": out}
    given = {**paths, "method": method, "pool": pool or None, "settings": _settings(assignments)}
    _execute(context, from_file, given, cores=cores, profile=profile, dry_run=dry_run, as_json=progress_json)


@app.command()
def label(
    images: Images,
    labels: Annotated[
        Path | None, Option(metavar="DIR", help="Where the clicks are saved.  [default: IMAGES-labels]")
    ] = None,
    out: Out = None,
    method: Annotated[str | None, Option(metavar="NAME", help="guided or cfs-sc.")] = None,
    assignments: Sets = None,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 0,
    browser: Annotated[bool, Option(help="Open the page in a browser.")] = True,
) -> None:
    """Click on the images in a browser, and see the result as you go."""
    from texseg.page import serve

    serve(images, labels, out or Path("results"), method, _settings(assignments), port, browser)


@app.command()
def evaluate(
    predicted: Annotated[Path, Argument(metavar="PREDICTED", help="A label image, or a folder of them.")],
    truth: Annotated[Path, Argument(metavar="TRUTH", help="A folder of files named alike, or one for all.")],
    out: Annotated[Path | None, Option(metavar="FILE", help="The CSV to write.  [default: stdout]")] = None,
    table: Annotated[str, Option(metavar="NAME", help="metrics, pooled, confusion or classes.")] = "metrics",
    regions: Annotated[bool, Option("--regions", help="Ids are region numbers, not classes.")] = False,
    masked: Annotated[bool, Option("--masked", help="Leave out the pixels predicted as 0.")] = False,
) -> None:
    """Score any tool's label images against the truth, where 0 is void."""
    from texseg.scoring import evaluate_files

    raise typer.Exit(evaluate_files(predicted, truth, out, table=table, regions=regions, masked=masked))


@app.command(epilog="\b\nStudies:\n" + "\n".join(own.help_line for own in STUDIES.values()))
def study(
    context: typer.Context,
    name: Annotated[str, Argument(metavar="NAME", help="One of the studies below.")],
    images: Images,
    truth: Annotated[Path | None, Option(metavar="DIR", help="True label images or BSDS files.")] = None,
    out: Out = None,
    draws: Annotated[
        int | None, Option(min=1, metavar="N", help="Draws of prototypes an image.  [default: the study's]")
    ] = None,
    seed: Annotated[int, Option(min=0, metavar="N", help="Of the draws.")] = 0,
    mask: Annotated[Path | None, Option(metavar="PATH", help="Masks, nonzero where pixels count.")] = None,
    assignments: Sets = None,
    cores: Cores = None,
    profile: Profile = "laptop",
    dry_run: DryRun = False,
) -> None:
    """Repeat an experiment of the papers, and write its table and plot."""
    given = {"images": images, "truth": truth, "mask": mask, "out": out, "settings": _settings(assignments)}
    request = {"study": {"name": name, "draws": draws, "seed": seed}}
    _execute(context, given, request, cores=cores, profile=profile, dry_run=dry_run)


@app.command()
def settings() -> None:
    """List every setting with its default."""
    from texseg.pipeline.reference import settings_page

    print(settings_page(), end="")


@app.command()
def snakefile() -> None:
    """Print the path of the Snakefile, to use it as a module."""
    from texseg.pipeline import launch

    print(launch.snakefile())


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"texseg {texseg.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None: ...


def main() -> None:
    gc.set_threshold(50_000)  # at Python's 700, a tenth of the import time goes to collections
    arguments = sys.argv[1:]
    own = arguments.index("--") if "--" in arguments else len(arguments)
    try:
        app(arguments[:own], prog_name="texseg", obj=arguments[own + 1 :])
    except (InputError, OSError) as error:
        sys.exit(f"Error: {describe(error)}")
