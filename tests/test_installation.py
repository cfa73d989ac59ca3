"""Compiled kernels, where their cache is contested or cannot be written."""

import os
import shutil
import subprocess
import sys

from projects import CHECKOUT

CLUSTERING = """
import numpy as np
from texseg.algorithms.kmeans import fit_kmeans
print(sorted(fit_kmeans(np.float32([[0], [2], [10], [12]]), 2).ravel().tolist()))
"""


def start(command, **env):
    inherited = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    return subprocess.Popen(command, env=inherited | env, stdout=subprocess.PIPE, text=True)


def test_four_jobs_start_on_an_empty_kernel_cache(tmp_path):
    command = [sys.executable, "-c", CLUSTERING]
    jobs = [start(command, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(4)]
    assert [job.communicate()[0] for job in jobs] == ["[1.0, 11.0]\n"] * 4
    assert list(tmp_path.rglob("*.nbi"))
    assert start(command, NUMBA_CACHE_DIR=str(tmp_path)).communicate()[0] == "[1.0, 11.0]\n"


def test_a_read_only_installation_with_a_read_only_home_works(tmp_path):
    site = shutil.copytree(CHECKOUT / "src", tmp_path / "site", ignore=shutil.ignore_patterns("__pycache__"))
    command = [sys.executable, "-c", CLUSTERING]
    if os.geteuid() == 0:  # root writes anywhere, until it gives that up
        command = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override", *command]
    subprocess.run(["chmod", "-R", "a-w", site], check=True)
    try:
        job = start(command, PYTHONPATH=str(site), HOME=str(site), XDG_CACHE_HOME=str(site / ".cache"))
        assert job.communicate()[0] == "[1.0, 11.0]\n"
        assert not list(site.rglob("*.nbi"))
    finally:
        subprocess.run(["chmod", "-R", "u+w", site], check=True)
