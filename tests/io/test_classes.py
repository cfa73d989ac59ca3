import pytest
from label_files import save

from texseg import InputError
from texseg.io.classes import ClassTable, known_names
from texseg.palette import colour_of


def test_numbers_keep_their_ids_and_names_take_free_ones_in_order():
    table = ClassTable()
    table.add(["stroma", 2, "Fat", 300, "fat"])
    assert {i: name for i, (name, _) in table.entries.items()} == {1: "Fat", 2: "2", 3: "stroma", 300: "300"}
    table.add(["adipose", "STROMA"])
    assert [table.id_of(key) for key in ("fat", "stroma", "adipose", 300)] == [1, 3, 4, 300]


def test_awkward_names_survive_the_file(tmp_path):
    table = ClassTable()
    table.add(["=1+1", "<b>x", "a, b", "# 1", "-"])
    assert "'=1+1" in table.text()
    assert ClassTable.read(save(tmp_path, table.text())).entries == table.entries


def test_a_spreadsheet_may_edit_the_table_and_keeps_its_own_columns(tmp_path):
    path = save(
        tmp_path, "\ufeffName;ID;Color;Note\r\nferrite;7,0;#FF0000;soft\r\n;;;\r\n;2;;\r\nb;3;teal;\r\n"
    )
    table = ClassTable.read(path)
    assert table.entries == {2: ("2", colour_of(2)), 3: ("b", "#008080"), 7: ("ferrite", "#ff0000")}
    assert table.text().splitlines()[::3] == ["id,name,colour,Note", "7,ferrite,#ff0000,soft"]


def test_a_scribble_colour_finds_the_class_of_that_colour():
    table = ClassTable({4: ("tumour", "#ff0000")})
    table.add(["#ff0000", "#00ff00"])
    assert table.entries == {1: ("#00ff00", "#00ff00"), 4: ("tumour", "#ff0000")}


def test_no_file_is_an_empty_table(tmp_path):
    assert ClassTable.read(tmp_path / "classes.csv").entries == {}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,b,", "id 1 is used twice"),
        ("2,A,", "name 'A' is used twice"),
        ("0,b,", "is 0"),
        ("x,b,", "id is x"),
        ("2,b,reddish", "not a colour"),
    ],
)
def test_a_faulty_row_is_named(tmp_path, row, message):
    with pytest.raises(InputError, match=f"row 3: .*{message}"):
        ClassTable.read(save(tmp_path, f"id,name,colour\n1,a,\n{row}\n"))


def test_old_names_last_as_long_as_their_class(tmp_path):
    ClassTable({1: ("fat", "#000000"), 2: ("bone", "#ffffff")}).save(tmp_path)
    (tmp_path / "classes.csv").write_text("id,name\n1,lipid\n")
    assert known_names(tmp_path) == {"fat": 1}
    table = ClassTable.read(tmp_path / "classes.csv")
    table.add(["skin"])
    table.save(tmp_path)
    assert known_names(tmp_path) == {"fat": 1, "lipid": 1, "skin": 2}
