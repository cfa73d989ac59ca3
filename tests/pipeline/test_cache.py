"""The cache, on the real workflow."""

import os
import shutil

import numpy as np
import pytest
import xarray
from PIL import Image
from projects import CHAIN, CHECKOUT
from scenes import clicks, two_textures

TRUTH = ("--truth", "truth")
DELIVERY = {"export", "evaluate"}


def from_stage(stage):
    return {*CHAIN[CHAIN.index(stage) :], *DELIVERY}


def test_only_what_an_edit_affects_is_recomputed(project):
    assert project.computed(*TRUTH) == {"a": from_stage("features"), "b": from_stage("features")}
    report = (project.out / "report.html").stat().st_mtime_ns

    assert project.computed(*TRUTH) == {}
    for path in (*project.root.glob("images/*"), *project.root.glob("labels/*")):
        path.touch()
    assert project.computed(*TRUTH) == {}
    assert (project.out / "report.html").stat().st_mtime_ns == report

    project.add("c", 7)
    project.click("a", [*clicks(), (120, 90, 2)])
    planned = project.run(*TRUTH, "--dry-run").stdout
    assert "guided sample: a: the labels changed" in planned
    assert "guided select: a: follows sample" in planned
    assert "guided features: c: not computed yet" in planned
    assert "Estimated time" in planned
    assert "Estimated disk" in planned
    assert project.computed(*TRUTH) == {"a": from_stage("sample"), "c": from_stage("features")}
    assert len(project.stores()) == 3 * len(from_stage("features"))  # superseded stores are gone

    (project.root / "images/b.png").unlink()
    assert project.computed(*TRUTH) == {}
    for table in ("areas.csv", "metrics.csv"):
        assert {row["image"] for row in project.table(table)} == {"a", "c"}
    assert not (project.out / "guided/labels/b.png").exists()
    assert (project.out / "removed/1/guided/labels/b.png").exists()


def test_a_class_renamed_in_the_table_keeps_its_id(project):
    for stem in "ab":
        project.click(stem, clicks(classes=("matrix", "pore")))
    project.run()
    table = project.out / "classes.csv"
    table.write_bytes(table.read_bytes().replace(b"matrix", b"gamma"))
    assert project.computed() == {"a": {"export"}, "b": {"export"}}
    assert {(row["class"], row["name"]) for row in project.table("areas.csv")} == {
        ("1", "gamma"),
        ("2", "pore"),
    }


def test_a_setting_reruns_its_stage_and_what_follows(project):
    cfs = ("--method", "cfs-sc", *TRUTH)
    project.run(*cfs)
    assert "the setting sigma changed" in project.run(*cfs, "--set", "sigma=1", "--dry-run").stdout
    assert project.computed(*cfs, "--set", "sigma=1") == dict.fromkeys("ab", from_stage("select"))
    shutil.rmtree(project.out / ".snakemake")
    assert project.computed(*cfs, "--set", "sigma=1.0") == {}


def test_edited_stage_code_reruns_that_stage_and_what_follows(project):
    copy = project.root / "code"
    for name in ("src", "workflow", "profiles"):
        shutil.copytree(CHECKOUT / name, copy / name)
    shutil.copy(CHECKOUT / "Snakefile", copy)
    project.env["PYTHONPATH"] = str(copy / "src")
    project.run(*TRUTH)
    with (copy / "src/texseg/stages/guided/cluster.py").open("a") as file:
        file.write("EDITED = True\n")
    assert "guided cluster: a, b: its code changed" in project.run(*TRUTH, "--dry-run").stdout
    assert project.computed(*TRUTH) == dict.fromkeys("ab", from_stage("cluster"))


def test_an_image_swapped_for_one_of_the_same_size_and_time_is_recomputed(project, monkeypatch):
    path = project.root / "images/a.bmp"
    (project.root / "images/a.png").unlink()
    Image.fromarray(two_textures()[0]).save(path)
    project.run()
    project.run()  # by now the file is old enough for its digest to be remembered
    before, status = project.labels("a"), path.stat()
    Image.fromarray(two_textures()[0][::-1]).save(path)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert path.stat().st_size == status.st_size
    assert project.computed() == {"a": {*CHAIN, "export"}}
    assert (project.labels("a") != before).any()


def test_lost_chunks_results_and_caches_are_made_again(project):
    project.run()
    expected = project.labels("a")
    (store,) = project.out.glob("cache/guided/refine/a-*.zarr")
    next(store.glob("labels/c.*")).unlink()
    (project.out / "guided/labels/a.png").unlink()
    assert "its store is incomplete" in project.run("--dry-run").stdout
    assert project.computed() == {"a": {"refine", "export"}}
    np.testing.assert_array_equal(project.labels("a"), expected)

    shutil.rmtree(project.out / "cache")
    project.click("a", clicks(classes=(2, 1)))
    project.run()
    assert (project.labels("a") == 3 - expected).mean() > 0.98


def test_a_chunk_of_wrong_bytes_is_never_used(project):
    project.run()
    (store,) = project.out.glob("cache/guided/features/a-*.zarr")
    chunk = max(store.glob("*/c.*"), key=lambda path: path.stat().st_size)
    chunk.write_bytes(bytes(chunk.stat().st_size))
    project.click("a", [*clicks(), (120, 90, 2)])
    assert "damaged" in project.run(status=1).stderr
    assert "features" in project.computed()["a"]


@pytest.mark.filterwarnings("error")
def test_every_store_of_every_method_opens_in_xarray(project):
    methods = [f"--method={name}" for name in ("cfs-sc", "guided", "mdscct", "hierarchy")]
    project.run(*methods, *TRUTH)
    for path in project.stores():
        with xarray.open_zarr(path, chunks=None) as store:
            assert store.attrs["format_version"] == 1
            assert not any(str(name).endswith("_0") for name in store.load().dims), path
    (features,) = project.out.glob("cache/cfs-sc/features/a-*")
    assert xarray.open_zarr(features, chunks=None).feature.size == 180

    made = project.computed(*methods, *TRUTH, "--set", "regions=3")
    assert all(len(rules - DELIVERY) == 1 for rules in made.values())  # a new cut reruns the last stage
    assert len(np.unique(project.labels("a", "hierarchy"))) == 3
