from pathlib import Path

import pytest

from texseg import InputError
from texseg.io.listing import Entry, list_entries


@pytest.fixture
def make(tmp_path, monkeypatch):
    """Creates empty files in a fresh working folder."""
    monkeypatch.chdir(tmp_path)

    def make(*names):
        for name in names:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).touch()

    return make


def listed(images, **partners):
    entries = list_entries(Path(images), **{kind: Path(path) for kind, path in partners.items()})
    return {entry.stem: entry for entry in entries}


def labels_of(images, labels):
    return {stem: entry.labels and entry.labels.name for stem, entry in listed(images, labels=labels).items()}


def test_odd_names_work_and_junk_is_passed_over(make):
    names = ["001.png", "070516#3.tif", "a b.PNG", "a.b.png", "x.ome.tif", "y.ome.zarr/.zgroup", "µ{1},x.jpg"]
    junk = ["Thumbs.db", "._x.png", ".DS_Store", "notes.txt", "001.png.aux.xml", "sub/b.png", "c.png/d"]
    make(*(f"in/{name}" for name in names + junk))
    entries = listed("in")
    assert list(entries) == ["001", "070516#3", "a b", "a.b", "x", "y", "µ{1},x"]
    assert all(entry.image.is_absolute() and not entry.problem for entry in entries.values())
    assert list(listed("in/y.ome.zarr")) == ["y"]


def test_two_images_of_one_stem_are_a_problem_of_their_own(make):
    make("in/a.png", "in/a.tif", "in/b.png")
    entries = listed("in")
    assert "a.png and a.tif" in entries["a"].problem and entries["b"].problem is None


def test_partners_pair_by_stem(make):
    make(*(f"in/{stem}.png" for stem in "abcd"), "in/e.ome.tif", "in/\u00e9.png")
    make(
        "l/a.csv", "l/B.CSV", "l/c.png.geojson", "l/e.zip", "l/e\u0301.roi", "l/z.csv", "l/a.docx", "t/a.mat"
    )
    assert list(labels_of("in", "l").values()) == [
        "a.csv",
        "B.CSV",
        "c.png.geojson",
        None,
        "e.zip",
        "e\u0301.roi",
    ]
    assert listed("in", truth="t")["a"].truth == Path("t/a.mat").resolve()


def test_two_candidates_are_a_problem(make):
    make("in/a.png", "in/b.png", "l/a.csv", "l/a.json", "l/b.csv")
    entries = listed("in", labels="l")
    assert "a.csv and a.json" in entries["a"].problem and entries["b"].problem is None


def test_labels_named_almost_like_their_image_are_a_problem_and_other_strays_are_not(make):
    make(*(f"in/{stem}.png" for stem in ("a", "b", "c", "d", "e", "e_points")))
    make("l/a.csv", "l/a_clicks.csv", "l/b_Clicks.csv", "l/RoiSet-c.zip", "l/d_2.csv", "l/e_points.csv")
    problems = {stem: entry.problem for stem, entry in listed("in", labels="l").items() if entry.problem}
    assert list(problems) == ["b", "c"]
    assert "b_Clicks.csv" in problems["b"] and "Rename it to c.zip" in problems["c"]


def test_stems_that_differ_in_case_keep_their_own_partners(make):
    make("in/a.png", "in/A.tif", "l/a.csv")
    if Path("in/A.PNG").exists():
        assert listed("in")["A"].problem
    else:
        assert labels_of("in", "l") == {"A": None, "a": "a.csv"}


def test_labels_may_sit_beside_their_images(make):
    make("in/a.png", "in/a.json", "in/b.png", "one/c.tif", "one/c.png")
    assert labels_of("in", "in") == {"a": "a.json", "b": None}
    assert labels_of("one/c.tif", "one") == {"c": "c.png"}
    assert labels_of("one", "one/c.png") == {"c": "c.png"}


def test_a_single_file_serves_the_only_image_its_own_image_or_as_a_mask_all(make):
    make("in/a.png", "in/b.png", "in/disc.png", "clicks.csv", "b.csv")
    assert labels_of("in/a.png", "clicks.csv") == {"a": "clicks.csv"}
    assert labels_of("in", "b.csv") == {"a": None, "b": "b.csv", "disc": None}
    assert [entry.mask.name for entry in listed("in", mask="in/disc.png").values()] == ["disc.png"] * 2
    with pytest.raises(InputError, match=r"clicks\.csv is one file for 3 images"):
        listed("in", labels="clicks.csv")


def test_own_outputs_are_ignored_and_a_link_keeps_its_name(make):
    make("in/out.png", "store/1234.png")
    Path("in/a.png").symlink_to("../store/1234.png")
    assert [entry.stem for entry in list_entries(Path("in"), ignore={Path("in/out.png").resolve()})] == ["a"]
    assert list(listed("in/a.png")) == ["a"]


def test_a_wrong_path_or_an_empty_folder_is_named(make):
    make("in/a.png", "empty/notes.txt")
    with pytest.raises(InputError, match=r"nowhere does not exist.*labels"):
        listed("in", labels="nowhere")
    with pytest.raises(InputError, match=r"no image in .*empty"):
        listed("empty")


@pytest.mark.parametrize(
    "text",
    [
        "image,labels,group\nin/001.png,a.csv,07\nin/b.png,,NA\n",
        "\ufeffMy study\r\n\r\nGroup;Notes; Image ;Labels\r\n"
        "NA;;in\\b.png;NA\r\n;;;\r\n07;x;in/001.png;./a.csv\r\n",
    ],
)
def test_a_sheet_gives_paths_from_its_own_folder(make, text):
    make("s/in/001.png", "s/in/b.png", "s/a.csv", "l/001.csv", "l/b.csv")
    Path("s/sheet.csv").write_bytes(text.encode())
    here = Path.cwd()
    assert list_entries(Path("s/sheet.csv"), labels=Path("l")) == [
        Entry("001", here / "s/in/001.png", here / "s/a.csv", group="07"),
        Entry("b", here / "s/in/b.png", here / "l/b.csv", group="NA"),
    ]


def test_one_name_in_several_folders_takes_the_folders_name(make):
    make("in/p1/a.tif", "in/p2/a.tif", "in/p2/b.tif")
    Path("s.csv").write_text("image\nin/p1/a.tif\nin/p2/a.tif\nin/p2/b.tif\nin/p2/b.tif\n")
    assert list(listed("s.csv")) == ["b", "p1_a", "p2_a"]


def test_a_missing_file_is_a_problem_of_its_row(make):
    make("a.png", "b.png")
    Path("s.csv").write_text("image,mask\na.png,\nb.png,m.png\n")
    entries = listed("s.csv")
    assert entries["a"].problem is None and "row 3: the mask file 'm.png'" in entries["b"].problem


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y,label\n1,2,3\n", "holds clicks"),
        ("name,group\na,b\n", "no column 'image'"),
        ("", "no column 'image'"),
        ("image\n", "lists no image"),
        ("image,lables\na.png,a.csv\n", "Did you mean 'labels'"),
        ("image,group\n,treated\n", "row 2: it names no image"),
        ("image,group\na.png,1\na.png,2\n", "row 3: a.png is also in row 2"),
    ],
)
def test_a_faulty_sheet_is_refused_with_its_cause(make, text, message):
    Path("s.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        listed("s.csv")
