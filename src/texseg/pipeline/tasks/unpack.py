"""A large PNG or JPEG, decoded once into a store whose windows can be read one at a time."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from texseg.io.stores import StoreWriter
from texseg.pipeline.jobs import Job
from texseg.pipeline.sources import check_files, open_raster
from texseg.scene import Window
from texseg.settings import resolve


def run(job: Job, out: Path, store: StoreWriter) -> None:
    (recipe,) = resolve([job.method], job.arguments["settings"])
    raster = open_raster(job.arguments["files"], recipe.reading)
    pixels, valid = raster.read(Window.whole(raster.info.shape))
    check_files(job.arguments["files"])
    store.attributes["info"] = asdict(raster.info)
    arrays = {"pixels": np.moveaxis(pixels, -1, 0)} | ({} if valid is None else {"valid": valid})
    store.add("image", arrays, {"pixels": ("band", "y", "x"), "valid": ("y", "x")})
