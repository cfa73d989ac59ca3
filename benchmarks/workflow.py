"""Wall time through the command line and bare Snakemake: start-up, a folder, a cohort and a slide.

python benchmarks/workflow.py DATA [start] [cold] [matrix] [folder] [cohort] [slide]
"""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import tifffile
from datasets import cases
from PIL import Image
from speed import scene
from timing import TEXSEG, measure, show

from texseg.methods import all_methods
from texseg.pipeline.launch import snakefile

SHAPES = [(128, 3, 3), (512, 1, 3), (512, 3, 12), (512, 8, 3), (2048, 3, 3)]  # side, bands and classes
LOOP = """
import pathlib, sys, texseg
for path in sorted(pathlib.Path(sys.argv[1], "images").iterdir()):
    texseg.segment(path, pathlib.Path(sys.argv[1], "clicks", path.stem + ".csv"), sys.argv[2])
"""


def best(*command: object, repeats: int = 3) -> float:
    return min(measure(*command).seconds for _ in range(repeats))


def one_image(data: Path, work: Path) -> list[object]:
    case = next(cases(data, "prague-colour"))
    shutil.copy(str(case.beside("clicks")), work / "clicks.csv")
    return [*TEXSEG, "run", case.path, "--labels", work / "clicks.csv"]


def bare(image: object, labels: Path, out: Path, method: str = "guided") -> list[object]:
    config = [f"images={image}", f"labels={labels}", f"out={out}", f"method={method}"]
    return [sys.executable, "-m", "snakemake", "-s", snakefile(), "--cores", "all", "--config", *config]


def start(data: Path, work: Path, _: argparse.Namespace) -> None:
    show("`import texseg`", f"{best(sys.executable, '-c', 'import texseg'):.2f} s")
    show("`texseg --help`", f"{best(*TEXSEG, '--help'):.2f} s")
    command = one_image(data, work)
    for name in all_methods():
        runs = (measure(*command, "--method", name, "--out", work / f"{name}{run}") for run in range(3))
        show(f"one 512 x 512 image in a new process, `{name}`", f"{min(runs).seconds:.1f} s")
    edits = []
    for run in range(3):
        with (work / "clicks.csv").open("a") as file:
            file.write(f"{run},0,1\n")
        edits.append(measure(*command, "--out", work / "guided0").seconds)
    show("an edited click to new labels", f"{min(edits):.1f} s")
    first, again = (
        measure(*bare(command[4], work / "clicks.csv", work / "bare"), cwd=work).seconds for _ in range(2)
    )
    show("one image by bare `snakemake`; again", f"{first:.1f} s; {again:.1f} s")


def cold(data: Path, work: Path, _: argparse.Namespace) -> None:
    runs = {f"`{name}`": [*one_image(data, work), "--method", name] for name in all_methods()}
    runs = {
        name: [*command, "--out", work / "out"]
        for name, command in (runs | {"the demo": [*TEXSEG, "demo"]}).items()
    }
    runs["bare `snakemake`"] = bare(one_image(data, work)[4], work / "clicks.csv", work / "out")
    for index, (name, command) in enumerate(runs.items()):
        env = os.environ | {"NUMBA_CACHE_DIR": str(work / f"kernels{index}")}
        seconds = measure(*command, env=env, cwd=work).seconds
        shutil.rmtree(work / "out")
        show(f"the first run, compilation included, {name}", f"{seconds:.0f} s")


def matrix(data: Path, work: Path, _: argparse.Namespace) -> None:
    """Each figure is one image in a new process: by the command on one core and on two, then by Snakemake."""
    for shape in SHAPES:
        image, labels = scene(data, *shape)
        path, clicks = work / "image.tif", work / "clicks.csv"
        tifffile.imwrite(
            path,
            image,
            photometric="rgb" if shape[1] == 3 else "minisblack",
            planarconfig="contig" if shape[1] > 1 else None,
        )
        clicks.write_text(
            "x,y,label\n" + "".join(f"{x},{y},{labels[y, x]}\n" for y, x in np.argwhere(labels))
        )
        for name in all_methods():
            command = [*TEXSEG, "run", path, "--labels", clicks, "--method", name, "--out", work / "out"]
            runs = [
                [*command, "--cores", 1],
                [*command, "--cores", 2],
                bare(path, clicks, work / "out", name),
            ]
            times = []
            for run in runs:
                times.append(f"{measure(*run, cwd=work).seconds:.1f}")
                shutil.rmtree(work / "out")
            show(f"side, bands and classes {shape}, `{name}`", f"{', '.join(times)} s")


def folder(data: Path, work: Path, _: argparse.Namespace) -> None:
    outex = data / "outex"
    for name in ("cfs-sc", "guided"):
        loop = measure(sys.executable, "-c", LOOP, outex, name).seconds
        command = [*TEXSEG, "run", outex / "images", "--labels", outex / "clicks", "--truth", outex / "truth"]
        first, again = (measure(*command, "--method", name, "--out", work / name).seconds for _ in range(2))
        figure = f"{first:.1f} s (a plain loop: {loop:.1f} s); {again:.1f} s"
        show(f"the Outex folder, `{name}`; with nothing to do", figure)


def cohort(data: Path, work: Path, _: argparse.Namespace) -> None:
    case, rng = next(cases(data, "glas")), np.random.default_rng(0)
    for name in ("images", "labels"):
        (work / name).mkdir()
    shutil.copy(case.path, work / "images")
    shutil.copy(str(case.beside("clicks")), work / "labels")
    made = 1

    def run(count: int, out: str) -> float:
        nonlocal made
        for index in range(made, count):
            y, x = rng.integers(0, np.subtract(case.image.shape[:2], 128))
            Image.fromarray(case.image[y : y + 128, x : x + 128]).save(work / "images" / f"crop{index}.png")
        made = count
        options = ["--labels", work / "labels", "--pool", "--out", work / out]
        return measure(*TEXSEG, "run", work / "images", *options).seconds

    hundred, thousand = run(100, "hundred"), run(1000, "thousand")
    show("100 and 1,000 images of 128 x 128, pooled", f"{hundred:.1f} s and {thousand:.0f} s")
    show("the 1,000 with nothing to do", f"{run(1000, 'thousand'):.1f} s")
    show("the 1,000 and 20 more", f"{run(1020, 'thousand'):.1f} s")


def slide(data: Path, work: Path, options: argparse.Namespace) -> None:
    case = next(cases(data, "glas"))
    block = np.pad(case.image, [(0, case.image.shape[0]), (0, case.image.shape[1]), (0, 0)], "symmetric")
    for side in options.sides:

        def tiles(side: int = side):
            for top in range(0, side, 512):
                rows = block.take(range(top, top + 512), axis=0, mode="wrap")
                for left in range(0, side, 512):
                    yield rows.take(range(left, left + 512), axis=1, mode="wrap")

        path = work / f"slide{side}.tif"
        tifffile.imwrite(path, tiles(), shape=(side, side, 3), dtype="uint8", tile=(512, 512), bigtiff=True)
        for name in options.methods:
            out = work / f"{name}{side}"
            cost = measure(
                *TEXSEG, "run", path, "--labels", case.beside("clicks"), "--method", name, "--out", out
            )
            cache = sum(own.stat().st_size for own in (out / "cache").rglob("*")) / (3 * side**2)
            figure = (
                f"{cost.seconds:.0f} s, {side**2 / 1e6 / cost.seconds:.1f} MP/s, {cost.megabytes:,.0f} MB"
            )
            show(f"{side:,} x {side:,} RGB, `{name}`", f"{figure}; cache {cache:.2f} x the raw pixels")


def main() -> None:
    parts = {part.__name__: part for part in (start, cold, matrix, folder, cohort, slide)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--sides", nargs="+", type=int, default=[5181, 16384], help="of the slides")
    parser.add_argument("--methods", nargs="+", default=list(all_methods()), help="for the slides")
    options = parser.parse_args()
    print("| what | measured |\n|---|---|")
    for name in options.parts:
        with tempfile.TemporaryDirectory() as work:
            parts[name](options.data.absolute(), Path(work), options)


if __name__ == "__main__":
    main()
