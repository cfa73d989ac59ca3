import csv

import numpy as np
import pytest
from PIL import Image
from projects import TEXSEG
from scipy.io import savemat

from texseg import InputError
from texseg.scoring import evaluate_files

TRUTH = np.array([[1, 1, 1, 2, 2]] * 2, np.uint8)
LABELS = np.array([[1, 1, 2, 2, 2]] * 2, np.uint8)
COLOURS = np.array([[0, 0, 0], [255, 0, 0], [0, 128, 255]], np.uint8)


@pytest.fixture
def save(tmp_path):
    def save(name, pixels):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(pixels).save(tmp_path / name)

    return save


@pytest.fixture
def run(tmp_path, capsys):
    def run(predicted="tool", truth="truth", **options):
        status = evaluate_files(tmp_path / predicted, tmp_path / truth, **options)
        out, err = capsys.readouterr()
        return status, list(csv.DictReader(out.splitlines())), err.splitlines()

    return run


@pytest.fixture
def pair(save):
    save("tool/a.png", LABELS)
    save("truth/a.tif", TRUTH)


def test_folders_pair_by_stem(pair, run):
    status, (row,), messages = run()
    assert (status, messages) == (0, [])
    assert [row[name] for name in ("image", "method", "accuracy", "miou")] == ["a", "tool", "80", "66.6667"]


def test_one_truth_serves_a_whole_folder(pair, save, run):
    save("tool/b.png", TRUTH)
    assert [row["co"] for row in run(truth="truth/a.tif")[1]] == ["80", "100"]
    assert run(truth="truth/a.tif", table="pooled")[1][0]["co"] == "90"


@pytest.mark.parametrize("path", ["truth", "truth/a.tif"])
def test_the_truth_scores_full_marks_against_itself(pair, run, path):
    assert run(path, path)[1][0]["accuracy"] == "100"


def test_each_bad_pair_gets_one_message_and_the_others_are_scored(pair, save, run, tmp_path):
    for stem in ("alone", "broken", "turned", "void"):
        save(f"tool/{stem}.png", LABELS)
    (tmp_path / "truth/broken.png").write_bytes(b"no picture")
    save("truth/turned.png", TRUTH.T)
    save("truth/void.png", 0 * TRUTH)
    status, rows, messages = run()
    assert (status, [row["image"] for row in rows]) == (1, ["a"])
    causes = ["alone.png has no truth", "broken.png", "turned.png is 2 x 5", "void.png is 0"]
    assert all(cause in message for cause, message in zip(causes, messages, strict=True))


def test_confusion_and_class_tables(pair, run):
    cells = [(r["true_class"], r["predicted_class"], r["pixels"]) for r in run(table="confusion")[1]]
    assert cells == [("1", "1", "4"), ("1", "2", "2"), ("2", "2", "4")]
    classes = [(r["class"], r["precision"], r["recall"], r["iou"]) for r in run(table="classes")[1]]
    assert classes == [("1", "100", "66.6667", "66.6667"), ("2", "66.6667", "100", "66.6667")]


def test_regions_numbered_from_zero_are_scored_whole(pair, save, run):
    save("tool/a.png", LABELS - 1)
    status, (row,), (note,) = run()
    assert (status, row["co"]) == (0, "80")
    assert "read `co`" in note
    _, (row,), messages = run(regions=True)
    assert ("accuracy" in row, "boundary_f" in row, messages) == (False, True, [])


def test_masked_pixels_can_be_left_out(pair, save, run):
    save("tool/a.png", LABELS * (LABELS == TRUTH))
    assert [run(masked=masked)[1][0]["accuracy"] for masked in (False, True)] == ["80", "100"]


def test_colours_are_compared_with_colours_only(pair, save, run):
    save("tool/a.png", COLOURS[LABELS])
    (row,) = run()[1]
    assert (row["co"], "accuracy" in row) == ("80", False)
    save("truth/a.tif", COLOURS[TRUTH])
    assert run()[1][0]["accuracy"] == "80"


def test_berkeley_truth_gives_boundary_f_and_no_accuracy(save, run, tmp_path):
    save("tool/a.png", TRUTH)
    savemat(tmp_path / "a.mat", {"groundTruth": [{"Segmentation": TRUTH}]})
    (row,) = run(truth="a.mat")[1]
    assert (row["boundary_f"], "accuracy" in row) == ("1", False)


def test_out_replaces_a_table_of_scores_and_nothing_else(pair, run, tmp_path):
    out = tmp_path / "scores.csv"
    assert run(out=out) == run(out=out) == (0, [], [])
    assert out.read_text().startswith("image,method,accuracy,miou,cs,")
    out.write_text("my notes")
    with pytest.raises(InputError, match="not a table of scores"):
        run(out=out)
    assert out.read_text() == "my notes"


def test_the_command_prints_csv_and_fails_if_a_pair_does(project):
    (project.root / "images/b.png").unlink()
    done = project.call([*TEXSEG, "evaluate", "truth", "images", "--regions"], status=1)
    assert [line.split(",")[0] for line in done.stdout.splitlines()] == ["image", "a"]
    assert done.stderr.startswith("b.png has no truth")


def test_out_is_never_a_folder(pair, run, tmp_path):
    with pytest.raises(InputError, match="not a file"):
        run(out=tmp_path / "tool")
