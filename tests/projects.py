"""A user's folder of images and labels, and the real command run on it."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from scenes import clicks, two_textures

CHECKOUT = Path(__file__).parents[1]
TEXSEG = [sys.executable, "-m", "texseg"]
SNAKEMAKE = [sys.executable, "-m", "snakemake"]
CHAIN = ["features", "sample", "select", "cluster", "assign", "refine"]


class Project:
    def __init__(self, root, stems=("a", "b")):
        self.root, self.out, self.env = root, root / "out", dict(os.environ)
        for folder in ("images", "labels", "truth"):
            (root / folder).mkdir(parents=True, exist_ok=True)
        for seed, stem in enumerate(stems):
            self.add(stem, seed)

    def add(self, stem, seed, shape=(96, 128), suffix=".png", labelled=True):
        image, truth = two_textures(seed, shape)
        Image.fromarray(image).save(self.root / "images" / f"{stem}{suffix}")
        Image.fromarray(truth).save(self.root / "truth" / f"{stem}.png")
        if labelled:
            self.click(stem, clicks(shape))
        return image

    def click(self, stem, rows):
        with (self.root / "labels" / f"{stem}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("x", "y", "label"), *rows])

    def command(self, *arguments):
        return [*TEXSEG, "run", "images", "--labels", "labels", "--out", str(self.out), *map(str, arguments)]

    def call(self, command, status=0, **options):
        done = subprocess.run(
            command, cwd=self.root, env=self.env, capture_output=True, text=True, timeout=900, **options
        )
        assert "Traceback" not in done.stdout + done.stderr, done.stderr
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def run(self, *arguments, status=0):
        return self.call(self.command(*arguments), status)

    def start(self, *arguments):
        pipe = subprocess.PIPE
        command = self.command(*arguments)
        return subprocess.Popen(command, cwd=self.root, env=self.env, stdout=pipe, stderr=pipe, text=True)

    def stores(self):
        return {path.parent: path.stat().st_mtime_ns for path in self.out.glob("cache/*/*/[!.]*/zarr.json")}

    def computed(self, *arguments, status=0):
        """Run, and give the rules that made a store, by image."""
        before = self.stores()
        self.run(*arguments, status=status)
        made = {}
        for path, time in self.stores().items():
            if before.get(path) != time:
                made.setdefault(path.name.split(".")[0].split("-")[0], set()).add(path.parent.name)
        return made

    def labels(self, stem, method="guided", suffix=".png"):
        return np.asarray(Image.open(self.out / method / "labels" / f"{stem}{suffix}"))

    def table(self, name):
        with (self.out / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))


def errors(done):
    return [line for line in done.stderr.splitlines() if line.startswith("Error:")]
