"""Check the measures against published scores, and time them: python benchmarks/oracles.py DATA

DATA/oracles/outex holds two methods' Outex results, scored in Table 4 of the CFS-SC paper, and
DATA/oracles/bsds the Berkeley benchmark's own test cases. The exit status is 1 if a figure differs.
"""

import argparse
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy.io import loadmat

from texseg.io.truth import read_truth
from texseg.measures import evaluate, pool

OUTEX_COLUMNS = ("nvoi", "ssc", "sdhd", "bgm", "vd", "bce", "o", "c", "ca", "cc")
OUTEX = {  # the last four are from the authors of PCA-MS
    "PCA-MS": (83.86, 84.32, 89.67, 89.24, 91.39, 82.45, 5.82, 5.62, 82.73, 88.84),
    "FSEG_ICPR2014": (73.65, 62.23, 65.08, 64.97, 80.60, 61.08),
}
OUTEX_TOLERANCE = {"cc": 0.006}  # 88.8452 is published as 88.84; every other figure rounds to its own
THRESHOLDS = 5  # of the Berkeley test cases
REGION_TOLERANCE = 1e-5  # the files keep six digits
F_TOLERANCE = 2e-3  # the official matcher is random

Check = tuple[str, float, float, float]  # what, ours, published, tolerance


def outex(folder: Path) -> Iterator[Check]:
    truth = [np.asarray(Image.open(folder / "truth.png"))]
    for method, published in OUTEX.items():
        results = [np.asarray(Image.open(path)) for path in sorted((folder / method).glob("*.png"))]
        pooled = pool(*zip(*(evaluate(labels, truth, match_ids=True) for labels in results), strict=True))
        for name, value in zip(OUTEX_COLUMNS, published, strict=False):
            yield f"outex {method} {name}", pooled[name], value, OUTEX_TOLERANCE.get(name, 0.005)
        start = time.process_time()
        for labels in results:
            evaluate(labels, truth, match_ids=True)
        print(f"{method}: {1000 * (time.process_time() - start) / len(results):.1f} CPU ms a 512 x 512 image")


def berkeley(folder: Path) -> Iterator[Check]:
    stems = sorted(path.stem for path in (folder / "groundTruth").glob("*.mat"))
    truths = [read_truth(folder / "groundTruth" / f"{stem}.mat") for stem in stems]
    cuts = [loadmat(folder / "segs" / f"{stem}.mat")["segs"][0] for stem in stems]

    def scored(level: int, maps: list[np.ndarray | None]) -> dict[str, float]:
        scores = [
            evaluate(own[level], truth, match_ids=False, boundaries=soft, thresholds=THRESHOLDS)
            for own, truth, soft in zip(cuts, truths, maps, strict=True)
        ]
        return pool(*zip(*scores, strict=True))

    for test, maps in (
        ("test_1", [loadmat(folder / "ucm2" / f"{stem}.mat")["ucm2"][2::2, 2::2] for stem in stems]),
        ("test_2", [np.asarray(Image.open(folder / "png" / f"{stem}.png")) for stem in stems]),
    ):
        pooled, published = scored(0, maps), np.loadtxt(folder / test / "eval_bdry.txt")
        yield f"bsds {test} boundary_ods", pooled["boundary_ods"], published[3], F_TOLERANCE
        yield f"bsds {test} boundary_ois", pooled["boundary_ois"], published[6], F_TOLERANCE
    start = time.process_time()
    for level in range(THRESHOLDS):
        pooled = scored(level, [None] * len(stems))
        for name, file, column, tolerance in (
            ("pri", "eval_RI_VOI_thr.txt", 1, REGION_TOLERANCE),
            ("voi", "eval_RI_VOI_thr.txt", 2, REGION_TOLERANCE),
            ("covering", "eval_cover_th.txt", 1, REGION_TOLERANCE),
            ("boundary_f", "eval_bdry_thr.txt", 3, F_TOLERANCE),
        ):
            published = np.loadtxt(folder / "test_4" / file)[level, column]
            yield f"bsds test_4 cut {level + 1} {name}", pooled[name], published, tolerance
    each = 1000 * (time.process_time() - start) / (THRESHOLDS * len(stems))
    print(f"Berkeley: {each:.1f} CPU ms an image against all its people, boundary F included")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    folder = parser.parse_args().data / "oracles"
    cv2.setNumThreads(1)
    checks = [*outex(folder / "outex"), *berkeley(folder / "bsds")]
    wrong = [what for what, ours, published, tolerance in checks if abs(ours - published) > tolerance]
    print(f"\n{'':36}{'texseg':>10}{'published':>11}")
    for what, ours, published, _ in checks:
        print(f"{what:36}{ours:10.6g}{published:11.6g}{'  DIFFERS' * (what in wrong)}")
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main())
