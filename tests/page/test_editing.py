import json
import sys

import numpy as np
import pytest
from label_files import Blank, marked
from page_client import Client, make_images, two_halves
from PIL import Image

from texseg import InputError
from texseg.limits import MAX_CLASSES
from texseg.page.label_file import LabelFile
from texseg.page.strokes import STROKE_PIXELS, brushed
from texseg.page.workspace import Workspace


@pytest.fixture
def client(tmp_path):
    make_images(tmp_path, "a", "b")
    return Client(tmp_path)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "labels" / "a.csv"


def test_each_edit_is_on_disk_at_once_and_can_be_undone(client, file):
    client.paint("fat", (3.9, 5.1))
    client.paint("=1+1", (9, 9), (11, 9))
    saved = "x,y,label\n3,5,fat\n9,9,'=1+1\n10,9,'=1+1\n11,9,'=1+1\n"
    assert file.read_text() == saved
    client.paint("fat", (10, 9))
    state = client.edit("erase", (3, 5), width=4)
    assert marked(file) == {(9, 9): "=1+1", (10, 9): "fat", (11, 9): "=1+1"}
    assert state["marks"]["runs"] == [[9, 9, 1, 2], [10, 9, 1, 1], [11, 9, 1, 2]]
    client.edit("undo")
    client.edit("undo")
    assert file.read_text() == saved
    client.edit("redo")
    assert marked(file)[10, 9] == "fat"
    assert [path.name for path in file.parent.iterdir()] == ["a.csv"]


def test_the_page_and_a_new_server_agree_after_any_edits(client, tmp_path):
    random = np.random.default_rng(0)
    for _ in range(40):
        points, width = random.uniform(0, 30, (random.integers(1, 4), 2)).tolist(), int(random.choice([1, 5]))
        action = random.choice(["x", "y", "7", "erase", "undo", "redo"])
        state = (
            client.edit(action, *points, width=width)
            if len(action) > 1
            else client.paint(action, *points, width=width)
        )
        fresh = Client(tmp_path).workspace
        assert np.array_equal(*([m.y, m.x, m.label] for m in (fresh.marks("a"), client.workspace.marks("a"))))
    assert state["marks"]["runs"]


def test_all_else_in_a_typed_file_stays(client, file):
    before = '\ufeffMy clicks\r\nNote;Class;Row;Col\r\n"two\r\nlines";a;1,2;2\r\n# checked\r\n'
    file.write_bytes(f"{before}wrong;a;20;20\r\n".encode())
    file.chmod(0o640)
    client.edit("erase", (20, 20), width=3)
    client.paint("b;c", (7, 8))
    assert file.read_bytes().decode() == f'{before};"b;c";8;7\r\n'
    assert file.stat().st_mode & 0o777 == 0o640


def test_an_edit_by_hand_is_kept_and_never_undone(client, file):
    version = client.paint("a", (1, 1))["version"]
    file.write_text(file.read_text() + "2,2,typed")
    folder = client.ask("folder").json
    assert folder["version"] != version and [entry["name"] for entry in folder["classes"]] == ["a", "typed"]
    client.edit("undo")
    client.paint("a", (3, 3))
    assert marked(file) == {(1, 1): "a", (2, 2): "typed", (3, 3): "a"}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "x,y,label\n1,one,a\n", "row 2"),
        ("a.csv", "x,y,label\n1,999,a\n", "row 2"),
        ("a.csv", "x1,y1,x2,y2,link\n1,1,2,2,must\n", "not edited here"),
        ("a.csv", "index,axis-0,axis-1,label\n0,1,1,a\n", "not edited here"),
        (
            "a.json",
            json.dumps({"shapes": [{"label": "a", "points": [[1, 1]], "shape_type": "point"}]}),
            "not edited",
        ),
    ],
)
def test_a_faulty_or_foreign_file_is_left_alone(client, file, name, text, message):
    file.with_name(name).write_text(text)
    assert not client.ask("image").json["editable"]
    assert message in client.paint("a", (5, 5))["error"]
    assert {path.name: path.read_text() for path in file.parent.iterdir()} == {name: text}


def test_masked_pixels_and_the_outside_take_no_marks(tmp_path, file):
    image = np.dstack([two_halves(), np.full((96, 128), 255, np.uint8)])
    image[:, :10, 3] = 0
    Image.fromarray(image).save(make_images(tmp_path) / "a.png")
    client = Client(tmp_path)
    assert "masked" in client.paint("a", (5, 5))["error"]
    assert "outside" in client.paint("a", (-5, 5))["error"]
    client.paint("a", (-20, 5), (11, 5))
    assert marked(file) == {(10, 5): "a", (11, 5): "a"}


def test_clicks_on_a_pyramid_level_are_saved_at_full_size(client, file):
    raster = Blank(downsample=4)
    client.workspace.label_file("a").paint(raster, client.workspace.classes(1), 1, np.array([[3.0, 5.0]]), 1)
    assert file.read_text() == "x,y,label\n14,22,1\n"
    assert marked(file, raster) == {(3, 5): "1"}


def test_a_stroke_across_a_slide_stays_small():
    y, x = brushed(np.array([[0, 0], [90_000, 80_000]]), 21, (100_000, 100_000))
    assert STROKE_PIXELS / 2 < len(y) <= STROKE_PIXELS and x.max() > 89_000


def test_a_renamed_class_keeps_its_id_and_its_marks_in_every_file(client, file, tmp_path):
    file.with_name("b.csv").write_text("x,y,label,note\n1,1,FAT,=A1\n2,2,other,\n")
    client.paint("fat", (3, 3))
    assert client.ask("classes/1", {"name": "=lipid", "colour": "#112233"}, "PATCH").status_code == 200
    assert marked(file) == {(3, 3): "=lipid"}
    assert file.with_name("b.csv").read_text() == "x,y,label,note\n1,1,'=lipid,=A1\n2,2,other,\n"
    assert "1,'=lipid,#112233" in (tmp_path / "out" / "classes.csv").read_text()
    client.add_class("other")
    assert "used twice" in client.ask("classes/1", {"name": "Other"}, "PATCH").json["error"]


def test_a_class_renamed_in_the_table_keeps_its_marks_and_an_unused_old_name_is_free(client, tmp_path):
    client.paint("fat", (3, 3))
    client.add_class("bone")
    (tmp_path / "out" / "classes.csv").write_text("id,name\n1,lipid\n2,cartilage\n")
    assert [entry["name"] for entry in client.ask("folder").json["classes"]] == ["lipid", "cartilage"]
    assert client.workspace.marks("a").label.tolist() == [1]
    assert client.add_class("bone") == 3


def test_a_renaming_that_misses_a_file_does_not_split_the_class(client, file, tmp_path, monkeypatch):
    client.paint("fat", (3, 3))
    file.with_name("b.csv").write_text("x,y,label\n1,one,fat\n")  # faulty, so it is passed over
    monkeypatch.setattr(LabelFile, "rename", lambda *_: sys.exit())  # the server dies before the other
    with pytest.raises(SystemExit):
        client.workspace.change_class(1, "lipid", None)
    file.with_name("b.csv").write_text("x,y,label\n1,1,fat\n")
    folder = Client(tmp_path).ask("folder").json
    assert [entry["name"] for entry in folder["classes"]] == ["lipid"]
    assert [image["classes"] for image in folder["images"]] == [[1], [1]]


def test_a_removed_class_does_not_pass_its_marks_to_the_next_with_its_id(client):
    client.paint("fat", (3, 3))
    client.edit("erase", (3, 3), width=3)
    client.ask("classes/1", method="DELETE")
    assert client.add_class("bone") == 1
    assert client.edit("undo")["marks"]["dots"] == [[3, 3, 2]]


def test_a_class_too_many_is_refused_and_the_file_stays_readable(client, file):
    text = "x,y,label\n" + "".join(f"{x},1,c{x}\n" for x in range(MAX_CLASSES))
    file.write_text(text)
    assert "limit" in client.paint("more", (5, 5))["error"]
    assert file.read_text() == text


def test_folders_that_differ_after_a_dot_do_not_share_their_labels(tmp_path):
    images = make_images(tmp_path, "a").rename(tmp_path / "day.2")
    assert Workspace(images, None, tmp_path / "out", None, {}).labels.name == "day.2-labels"
    assert Workspace(images / "a.png", None, tmp_path / "out", None, {}).labels.name == "a-labels"


def test_only_an_unused_class_can_be_removed(client):
    client.paint("used", (1, 1))
    client.add_class("unused")
    assert "is marked on a" in client.ask("classes/1", method="DELETE").json["error"]
    client.ask("classes/2", method="DELETE")
    assert [entry["name"] for entry in client.ask("folder").json["classes"]] == ["used"]


def test_labels_go_beside_the_images_by_default_and_need_a_method_that_takes_them(tmp_path):
    images = make_images(tmp_path, "a")
    assert Workspace(images, None, tmp_path / "out", None, {}).labels == tmp_path / "images-labels"
    with pytest.raises(InputError, match="takes no labels"):
        Workspace(images, None, tmp_path / "out", "mdscct", {})


def test_a_class_named_like_a_remark_is_not_lost_in_the_first_column(client, file):
    file.write_text("label,x,y\n")
    client.paint("# 1", (3, 4))
    assert marked(file) == {(3, 4): "# 1"}
