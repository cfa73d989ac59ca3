"""The wheel holds all that a run needs."""

import os
import shutil
import subprocess
import sys
import zipfile

from projects import CHECKOUT


def test_the_demo_runs_from_a_built_wheel(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", str(tmp_path)]
    subprocess.run(build, cwd=CHECKOUT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    # Kernels compiled in the checkout stay valid for identical sources with the same times.
    for source in (CHECKOUT / "src").rglob("*.py"):
        unpacked = tmp_path / "site" / source.relative_to(CHECKOUT / "src")
        shutil.copystat(source, unpacked)
        for kernel in source.parent.glob(f"__pycache__/{source.stem}.*.nb[ic]"):
            (unpacked.parent / "__pycache__").mkdir(exist_ok=True)
            shutil.copy(kernel, unpacked.parent / "__pycache__")

    def texseg(*arguments):
        command, env = [sys.executable, "-m", "texseg", *arguments], {"PYTHONPATH": str(tmp_path / "site")}
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert texseg("snakefile").strip() == str(tmp_path / "site/texseg/shipped/Snakefile")
    assert texseg("demo").count("2 of 2 images") == 4
    assert (tmp_path / "site/texseg/page/static/index.html").exists()
    assert (tmp_path / "site/texseg/shipped/profiles/slurm/config.yaml").exists()
