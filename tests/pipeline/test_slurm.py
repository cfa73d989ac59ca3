"""On a real Slurm, which `.ci/with-slurm` starts."""

import os
import subprocess
import time

import numpy as np
import pytest
from projects import Project
from scenes import clicks

import texseg

pytestmark = pytest.mark.skipif(
    "TEXSEG_TEST_SLURM" not in os.environ, reason="needs a Slurm of its own: run it under .ci/with-slurm"
)


def queue(*options):
    command = ["squeue", "--noheader", "--sort=i", *options]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def test_a_cluster_gives_the_same_labels_in_few_submissions_and_redoes_a_cancelled_one(tmp_path):
    project = Project(tmp_path, [f"i{index:02}" for index in range(12)])
    project.add("tiled", 0, (300, 600), ".tif")
    earlier = queue("--states=all", "--format=%i")
    process = project.start("--profile", "slurm", "--set", "tile=256")
    while not (running := queue("--states=running", "--format=%i")):
        assert process.poll() is None, process.communicate()
        time.sleep(0.1)
    subprocess.run(["scancel", running[0]], check=True)
    said = process.communicate(timeout=500)
    assert process.returncode == 0, said

    submitted = [line.split(",") for line in queue("--states=all", "--format=%i,%T,%m")][len(earlier) :]
    states = [state for _, state, _ in submitted]
    assert states.count("CANCELLED") == 1
    assert states.count("COMPLETED") == len(states) - 1 <= 5
    megabytes = [int(memory.removesuffix("M")) for _, _, memory in submitted]
    assert max(megabytes) > 1.5 * min(megabytes)  # the retry asked for more
    for path in project.root.glob("images/*"):
        labels = project.labels(path.stem)
        np.testing.assert_array_equal(labels, texseg.segment(path, clicks(labels.shape), tile=256))
