"""Bad input, interruptions and other people's files."""

import os
import resource
import signal
import sys
import time

import numpy as np
import psutil
import pytest
from PIL import Image
from projects import Project, errors
from scenes import clicks

import texseg


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None, process.communicate()
        time.sleep(0.01)


def test_each_bad_input_gets_one_message_and_the_others_finish(tmp_path):
    project = Project(tmp_path, ["good", "cut", "outside", "single", "unlabelled", "zero", "twice"])
    project.run("--truth", "truth")
    cut = tmp_path / "images/cut.png"
    cut.write_bytes(cut.read_bytes()[:9000])
    project.click("outside", [*clicks(), (500, 5, 1)])
    project.click("single", clicks(classes=(1,)))
    project.click("zero", clicks(classes=(0, 1)))
    (tmp_path / "labels/unlabelled.csv").unlink()
    Image.open(tmp_path / "images/twice.png").save(tmp_path / "images/twice.tif")

    messages = errors(project.run("--truth", "truth", status=1))
    names = ["cut.png", "outside.csv", "single.csv", "twice.tif", "unlabelled.png", "zero.csv"]
    assert [name in message for name, message in zip(names, messages, strict=True)] == [True] * 6
    assert "--pool" in messages[4]
    assert [path.name for path in project.out.glob("guided/*/*") if path.stem != "good"] == []
    assert {row["image"] for row in project.table("metrics.csv")} == {"good"}
    assert "outside.csv" in (project.out / "report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--set", "memroy=900"], "Did you mean 'memory'?"),
        (["--set", "memory=lots"], "memory=lots"),
        (["--set", "pixel_size=2,5"], "Write 2.5"),
        (["more-images"], "give their folder"),
        (["--set", "memory"], "KEY=VALUE"),
        (["--set", "regions=3"], "belongs to hierarchy"),
        (["--method", "guide"], "Did you mean 'guided'?"),
        (["--profile", "slrum"], "Did you mean 'slurm'?"),
        (["--model", "images"], "not a texseg model"),
        (["--config", "nowhere.yaml"], "nowhere.yaml"),
        (["--truth", "nowhere"], "nowhere"),
    ],
)
def test_a_mistyped_option_is_refused_before_any_work(project, arguments, expected):
    (message,) = errors(project.run(*arguments, status=1))
    assert expected in message
    assert not project.stores()


def test_a_killed_run_resumes_with_the_same_command(tmp_path):
    project = Project(tmp_path, "abcdef")
    for stores in (1, 17):
        process = project.start()
        wait_until(lambda stores=stores: len(project.stores()) >= stores, process)
        workers = psutil.Process(process.pid).children()
        process.kill()
        process.communicate()
        while any(own.is_running() and own.status() != psutil.STATUS_ZOMBIE for own in workers):
            time.sleep(0.01)
    kept = project.stores()
    project.run()
    assert kept.items() <= project.stores().items()
    assert not list(project.out.rglob(".texseg-partial-*"))
    for stem in "abcdef":
        expected = texseg.segment(tmp_path / f"images/{stem}.png", clicks())
        np.testing.assert_array_equal(project.labels(stem), expected)


def test_a_second_run_is_refused_and_ctrl_c_stops_the_first(tmp_path):
    project = Project(tmp_path, [f"i{index}" for index in range(30)])
    first = project.start()
    wait_until(project.stores, first)
    first.send_signal(signal.SIGSTOP)
    assert "Another texseg run" in errors(project.run(status=1))[0]
    # Linux may hand a signal to any thread. One that is not the main thread is the harder case.
    threads = psutil.Process(first.pid).threads()
    first.send_signal(signal.SIGCONT)
    os.kill(threads[1].id if sys.platform == "linux" else first.pid, signal.SIGINT)
    _, said = first.communicate()
    assert first.returncode == 130
    assert "Traceback" not in said
    assert len(project.stores()) < 100  # of 210; the batches under way would have made more


def test_a_write_that_does_not_fit_leaves_no_partial_result(project):
    project.run()  # so that the kernels are compiled
    project.add("c", 3, (400, 400))
    room = 200_000  # more than any file of Snakemake's, and less than the features of c

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    (message,) = errors(project.call(project.command(), 1, preexec_fn=limit))
    assert "disk is full" in message
    assert not list(project.out.glob("guided/*/c.*"))
    assert not list(project.out.rglob(".texseg-partial-*"))
    project.run()
    assert project.labels("c").shape == (400, 400)


def test_files_that_texseg_did_not_write_are_left_alone(project):
    project.out = project.root / "images"
    theirs = {"areas.csv": b"my areas", "guided/labels/a.png": b"my labels", "cache/guided/refine/mine": b"!"}
    for name, content in theirs.items():
        (project.out / name).parent.mkdir(parents=True, exist_ok=True)
        (project.out / name).write_bytes(content)
    theirs["a.png"] = (project.out / "a.png").read_bytes()

    assert "areas.csv was not written by texseg" in errors(project.run(status=1))[0]
    assert (project.out / "areas.csv").read_bytes() == theirs.pop("areas.csv")
    (project.out / "areas.csv").unlink()
    (message,) = errors(project.run(status=1))
    assert "a.png was not written by texseg" in message
    assert {row["image"] for row in project.table("areas.csv")} == {"b"}

    theirs["guided/labels/b.png"] = b"corrected by hand"
    (project.out / "guided/labels/b.png").write_bytes(b"corrected by hand")
    project.click("b", clicks(classes=(2, 1)))
    assert "b.png was changed after texseg wrote it" in errors(project.run(status=1))[1]
    assert {name: (project.out / name).read_bytes() for name in theirs} == theirs


def test_results_of_another_image_with_the_same_name_are_kept(tmp_path):
    first, second = Project(tmp_path / "first", "a"), Project(tmp_path / "second", "a")
    second.out = first.out
    second.click("a", clicks(classes=(3, 4)))
    first.run()
    earlier = (first.out / "guided/labels/a.png").read_bytes()
    second.run()
    assert second.labels("a").min() == 3
    assert (first.out / "removed/1/guided/labels/a.png").read_bytes() == earlier


def test_a_table_that_cannot_be_written_fails_the_run_with_its_cause(project):
    process = project.start()
    wait_until(project.stores, process)
    (project.out / "next_clicks.csv").write_text("mine")
    _, said = process.communicate(timeout=300)
    assert process.returncode == 1
    assert "next_clicks.csv was not written by texseg" in said.splitlines()[-1]


def test_odd_names_stay_text_and_nothing_is_written_elsewhere(tmp_path):
    stems = ["a b", "070516#3", "a.b", "µ{1},x", "001", "$(touch x)"]
    project = Project(tmp_path / "project", stems)
    project.out = project.root / "out {2}, 'q'"
    project.env |= {"HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": str(tmp_path / "home/.cache")}
    (tmp_path / "home").mkdir()
    for stem in stems:
        project.click(stem, clicks(classes=("=1+1", "<b>x")))
    project.run()
    assert sorted(path.stem for path in project.out.glob("guided/labels/*")) == sorted(stems)
    assert not any(row["name"].startswith("=") for row in project.table("areas.csv"))
    assert "<b>x" not in (project.out / "report.html").read_text()
    assert {path.name for path in project.root.iterdir()} == {"images", "labels", "truth", project.out.name}
    assert not list((tmp_path / "home").iterdir())
