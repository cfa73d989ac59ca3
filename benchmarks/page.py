"""Time from a click on the labelling page to its first and its refined overlay, in headless Chromium.

    python benchmarks/page.py DATA [--set outex] [--images 3] [--method guided]

Each image opens with two of its clicks a class, and the others are then made with the mouse. Times run from
the release of the button until the overlay is decoded and handed to the canvas, saving included.
"""

import argparse
import re
import shutil
import subprocess
import sys
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from datasets import cases
from playwright.sync_api import sync_playwright

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
MARGIN = 16  # that the page leaves around a fitted image
WATCH = """() => {
  const canvas = document.querySelector("canvas");
  canvas.addEventListener("pointerup", () => (window.times = { start: performance.now() }), true);
  new MutationObserver(() => {
    const phase = canvas.dataset.preview;
    const begun = window.times && (times.working || phase === "working");
    if (begun) times[phase] ??= performance.now() - times.start;
  }).observe(canvas, { attributes: true });
}"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", default="outex")
    parser.add_argument("--images", type=int, default=3)
    parser.add_argument("--method", default="guided")
    options = parser.parse_args()
    times = []
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        command = [
            sys.executable,
            "-m",
            "texseg",
            "label",
            options.data / options.set / "images",
            "--no-browser",
        ]
        command += ["--labels", folder, "--out", f"{folder}/out", "--method", options.method]
        server = psutil.Popen(command, stdout=subprocess.PIPE, text=True)
        try:
            address = re.search(r"http\S+", server.stdout.readline())[0]
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
            for case in islice(cases(options.data, options.set), options.images):
                ids = np.unique(case.labels)[1:]
                clicks = [np.argwhere(case.labels == class_id)[:5] for class_id in ids]
                rows = [f"{x},{y},{i}\n" for i, own in zip(ids, clicks, strict=True) for y, x in own[:2]]
                Path(folder, f"{case.path.stem}.csv").write_text("x,y,label\n" + "".join(rows))
                page = browser.new_page(viewport={"width": 1366, "height": 800})
                page.goto(f"{address}#{case.path.stem}")
                page.wait_for_selector("canvas[data-preview=refined]", timeout=120_000)
                page.evaluate(WATCH)
                box = page.locator("canvas").bounding_box()
                size, shape = np.array([box["height"], box["width"]]), np.array(case.labels.shape)
                for class_id, own in zip(ids, clicks, strict=True):
                    page.locator("#classes .name").get_by_text(str(class_id), exact=True).click()
                    for click in own[2:]:
                        y, x = size / 2 + (click + 0.5 - shape / 2) * min((size - 2 * MARGIN) / shape)
                        before = sum(server.cpu_times()[:2])
                        page.mouse.click(box["x"] + x, box["y"] + y)
                        page.wait_for_function("() => window.times?.refined")
                        found = page.evaluate("() => times")
                        times.append(
                            (found["first"], found["refined"], 1e3 * (sum(server.cpu_times()[:2]) - before))
                        )
                page.close()
        finally:
            server.terminate()
    print(f"{len(times)} clicks, in ms  median  90th percentile")
    for name, values in zip(("first preview", "refined", "server's CPU"), np.transpose(times), strict=True):
        print(f"{name:<17}{np.median(values):7.0f}{np.percentile(values, 90):17.0f}")


if __name__ == "__main__":
    main()
