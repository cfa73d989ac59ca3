"""Every way to run a method gives the same labels."""

import json
import shutil

import numpy as np
import pytest
import tifffile
from PIL import Image
from projects import CHECKOUT, SNAKEMAKE, TEXSEG, Project, errors
from scenes import clicks, two_textures

import texseg
from texseg.methods import all_methods
from texseg.pipeline.reference import settings_page

BARE = [*SNAKEMAKE, "--snakefile", str(CHECKOUT / "Snakefile")]


def test_snakemake_the_command_and_the_library_agree_on_any_number_of_cores(tmp_path):
    project = Project(tmp_path, "a")
    project.run("--cores", 2, *(f"--method={name}" for name in all_methods()))
    by_command = {name: project.labels("a", name) for name in all_methods()}
    config = {"images": "images", "labels": "labels", "out": "bare", "method": list(all_methods())}
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    project.call([*BARE, "--cores", "1"])
    project.out = tmp_path / "bare"
    for name, method in all_methods().items():
        expected = texseg.segment(two_textures()[0], clicks() if method.takes_labels else None, name)
        np.testing.assert_array_equal(by_command[name], expected)
        np.testing.assert_array_equal(project.labels("a", name), expected)

    assert "Nothing to be done" in project.call([*BARE, "--cores", "all"]).stderr
    project.call([*BARE, "--report"])
    assert "areas.csv" in (tmp_path / "report.html").read_text()
    assert not (tmp_path / ".snakemake").exists()


def test_bare_snakemake_reports_a_bad_image_and_finishes_the_others(project):
    project.click("a", [*clicks(), (500, 5, 1)])
    done = project.call([*BARE, "--cores", "2", "--config", "images=images", "labels=labels", "out=out"], 1)
    assert "a.csv" in done.stderr
    assert {row["image"] for row in project.table("areas.csv")} == {"b"}
    assert "Did you mean 'images'" in project.call([*BARE, "-c1", "--config", "imges=images"], 1).stderr


def test_the_workflow_passes_the_lint(project):
    assert "Congratulations" in project.call([*BARE, "--lint"]).stderr


def test_it_works_as_a_module(project):
    (project.root / "Snakefile").write_text(f"""
module texseg:
    snakefile: {str(CHECKOUT / "Snakefile")!r}
    config: {{"images": "images", "labels": "labels", "out": "out"}}

use rule * from texseg as texseg_*

rule copy:
    default_target: True
    input: rules.texseg_all.input, areas="out/areas.csv"
    output: "mine.csv"
    shell: "cp {{input.areas}} {{output}}"
""")
    command = [*SNAKEMAKE, "--cores", "2"]
    project.call(command)
    assert "Nothing to be done" in project.call(command).stderr
    (project.root / "images/b.png").unlink()
    project.call([*command, "--rerun-triggers", "mtime"])
    assert {line.split(",")[0] for line in (project.root / "mine.csv").read_text().splitlines()[1:]} == {"a"}
    np.testing.assert_array_equal(project.labels("a"), texseg.segment(two_textures()[0], clicks()))


def test_flags_reach_snakemake(project):
    project.run()
    assert project.computed("--", "--forcerun", "assign") == {
        stem: {"assign", "refine", "export"} for stem in "ab"
    }
    assert "digraph" in project.run("--", "--rulegraph").stdout
    assert "--no-such-flag" in project.run("--", "--no-such-flag", status=1).stderr


@pytest.mark.parametrize("method", ["guided", "cfs-sc"])
def test_a_pooled_model_serves_unlabelled_images_and_later_runs(project, method):
    names = clicks(classes=("stripes", "=noise"))
    project.click("a", names)
    project.click("b", names[:3])  # one class only, which is enough in a pool
    image = project.add("c", 5, labelled=False)
    project.add("d", 6, labelled=False)
    project.run("--pool", "--method", method)
    taught = texseg.fit(
        *(
            [project.root / f"{kind}s/{stem}.{suffix}" for stem in "ab"]
            for kind, suffix in (("image", "png"), ("label", "csv"))
        ),
        method,
    )
    np.testing.assert_array_equal(project.labels("c", method), taught.predict(image))
    assert (project.labels("c", method) == 3 - two_textures()[1]).mean() > 0.9
    assert [row["images"] for row in project.table("groups.csv")] == ["4", "4"]

    project.add("e", 8, labelled=False)
    assert project.computed("--pool", "--method", method) == {"e": {"predict", "export"}}

    model = shutil.copytree(project.out / method / "model.zarr", project.root / "kept.zarr")
    assert texseg.load(model).classes == {1: "=noise", 2: "stripes"}
    tifffile.imwrite(
        project.root / "images/four.tif",
        two_textures(bands=5)[0],
        photometric="minisblack",
        planarconfig="contig",
    )
    tifffile.imwrite(
        project.root / "images/other.tif", np.random.default_rng(0).integers(0, 256, image.shape, np.uint8)
    )
    project.out = project.root / "later"
    done = project.call([*TEXSEG, "run", "images", "--model", str(model), "--out", "later"], 1)
    assert "four.tif has 5 band(s)" in errors(done)[0]
    assert done.stdout.split("training set: ")[1].splitlines()[0] == "other"
    np.testing.assert_array_equal(project.labels("c", method), taught.predict(image))
    assert [row["id"] for row in project.table("classes.csv")] == ["1", "2"]


def test_tiles_are_jobs_and_join_into_one_result(tmp_path):
    project = Project(tmp_path, [])
    image = project.add("big", 0, (520, 700), ".tif")
    project.run("--set", "tile=256", "--truth", "truth")
    assert len(list(project.out.glob("cache/guided/predict/*"))) == 9
    labels = project.labels("big")
    np.testing.assert_array_equal(labels, texseg.segment(image, clicks(labels.shape), tile=256))
    assert [int(row["pixels"]) for row in project.table("areas.csv")] == np.bincount(labels.ravel())[
        1:
    ].tolist()
    assert float(project.table("metrics.csv")[0]["accuracy"]) > 98
    assert len(json.loads((project.out / "guided/polygons/big.geojson").read_text())["features"]) == 2

    shutil.rmtree(next(project.out.glob("cache/guided/predict/*")))
    before = project.stores()
    project.run("--set", "tile=256", "--truth", "truth")
    assert [path.parent.name for path in project.stores().keys() - before.keys()] == ["predict"]
    assert before.items() <= project.stores().items()


def test_a_large_picture_is_decoded_once(tmp_path):
    project = Project(tmp_path, [])
    image, alpha = np.zeros((40, 130_000, 3), np.uint8), np.zeros((40, 130_000), np.uint8)
    image[:, :128], alpha[:, :128] = two_textures(shape=(40, 128))[0], 255
    Image.fromarray(np.dstack([image, alpha])).save(tmp_path / "images/big.png")
    rows = clicks((40, 128))
    project.click("big", rows)
    settings = {"memory": 100, "tile": 30_000}
    assert "unpack" in project.computed(*(f"--set={name}={value}" for name, value in settings.items()))["big"]
    np.testing.assert_array_equal(project.labels("big"), texseg.segment(image, rows, mask=alpha, **settings))


def test_areas_are_physical_and_leave_out_the_mask(project):
    mask = np.ones((96, 128), np.uint8)
    mask[:10] = 0
    tifffile.imwrite(project.root / "mask.tif", mask)
    project.click("b", clicks(classes=(1, 300)))
    project.run("--mask", "mask.tif", "--set", "pixel_size=0.25,0.5")
    rows = [row for row in project.table("areas.csv") if row["image"] == "a"]
    assert [row["class"] for row in rows] == ["1", "2", "300"]
    assert sum(int(row["pixels"]) for row in rows) == 86 * 128
    assert [float(row["area"]) for row in rows] == [int(row["pixels"]) / 8 for row in rows]
    assert (rows[2]["pixels"], rows[0]["unit"]) == ("0", "µm²")
    assert np.unique(tifffile.imread(project.out / "guided/labels/b.tif")).tolist() == [0, 1, 300]


def test_the_demo_runs_every_method(project):
    project.call([*TEXSEG, "demo", "--out", "out"])
    scores = {row["method"]: row for row in project.table("metrics.csv")}
    assert scores.keys() == all_methods().keys()
    assert float(scores["guided"]["accuracy"]) > 97


def test_the_settings_page_is_current():
    assert (CHECKOUT / "docs/settings.md").read_text() == settings_page(), "run: make docs"
