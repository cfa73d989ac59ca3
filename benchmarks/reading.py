"""The time and memory of reading a large RGB TIFF in windows, with GDAL as the peer.

python benchmarks/reading.py [--side 16384] [--threads 2]
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from texseg.io.images import open_image
from texseg.scene import Window
from texseg.settings import Reading

WINDOW, MARGIN = 1280, 110  # so that windows of 1,500 pixels overlap, as a run's do
LAYOUTS: dict[str, dict[str, Any]] = {
    "one raw strip": {},
    "deflate strips": {"compression": "zlib", "compressionargs": {"level": 1}},
    "deflate tiles": {"compression": "zlib", "compressionargs": {"level": 1}, "tile": (512, 512)},
    "JPEG tiles": {"compression": "jpeg", "tile": (256, 256)},
}


def write(path: Path, side: int, layout: str) -> None:
    from skimage.data import immunohistochemistry

    copies = -(-side // 512)
    tifffile.imwrite(
        path, np.tile(immunohistochemistry(), (copies, copies, 1))[:side, :side], **LAYOUTS[layout]
    )


def read(path: Path, side: int, threads: int, reader: str) -> tuple[float, float]:
    """CPU seconds, and the peak megabytes of the process."""
    whole = Window.whole((side, side))
    windows = [tile.grow(MARGIN).clip(whole) for tile in whole.tiles(WINDOW)]
    if reader == "GDAL":
        import rasterio

        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        start, threads = time.process_time(), 1  # a dataset belongs to one thread
        dataset = rasterio.open(path)

        def one(window: Window) -> None:
            out = np.empty((*window.shape, 3), np.uint8)
            dataset.read(window=(window[::2], window[1::2]), out=out.transpose(2, 0, 1))
    else:
        start = time.process_time()
        raster = open_image(path, Reading())

        def one(window: Window) -> None:
            raster.read(window)

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(one, windows))
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=16_384)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    print("| layout | texseg, CPU s | MB | GDAL, CPU s | MB |\n|---|---|---|---|---|")
    fresh = multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1)
    with tempfile.TemporaryDirectory() as folder, fresh:
        path = Path(folder, "large.tif")
        for layout in LAYOUTS:
            fresh.apply(write, (path, options.side, layout))
            costs = [
                fresh.apply(read, (path, options.side, options.threads, who)) for who in ("texseg", "GDAL")
            ]
            print(
                f"| {layout} |", *(f"{seconds:.1f} | {memory:.0f} |" for seconds, memory in costs), flush=True
            )


if __name__ == "__main__":
    main()
