import numpy as np
import pytest
from label_files import Blank, marked, marks_from_array, marks_of, save

from texseg import InputError

EXPECTED = {(3, 5): "1", (50, 20): "2"}
UTM = {"transform": (10, 0, 500_000, 0, -10, 4_000_000), "crs": "EPSG:32631"}


@pytest.mark.parametrize(
    "text",
    [
        "x,y,label\n3,5,1\n50,20,2",
        "\ufeffX;Y;Label\r\n3;5;1\r\n;;\r\n50;20;2\r\n",
        "x;y;class\n3,2;4,9;1,0\n50,5;19,6;2,0\n",
        'x,y,label\n"3,2",5,1\n50,20,2\n',
        "Clicks for x, day 2\n\nnote\tlabel\trow\tcol\nfine\t2\t20\t50\n\t1\t5\t3\n",
        "x y label\n3  5 1\n50 20 2\n",
        "x, y, label,\n3, 5, 01,\n# a remark, with a comma\nx, y, label,\n50, 20, 2\n3,5,1\n",
        "index,axis-0,axis-1,label\n0,4.6,3.4,1.0\n1,20.0,49.51,2.0\n",
        "index,axis-0,axis-1,axis-2,label\n0,9,5,3,1\n1,9,20,50,2\n",
        " ,Label,Area,X,Y,Counter\n1,a.tif,0,3.5,5.5,0\n2,a.tif,0,50,20,1\n",
    ],
)
def test_a_table_gives_the_same_clicks_however_it_was_saved(tmp_path, text):
    assert marked(save(tmp_path, text)) == EXPECTED


def test_marks_are_in_row_major_order_and_keep_large_ids(tmp_path):
    marks, _ = marks_of(save(tmp_path, "x,y,label\n9,9,65535\n-0.4,9,2\n59.9,0,7\n"))
    assert (marks.x.tolist(), marks.y.tolist(), marks.label.tolist()) == (
        [59, 0, 9],
        [0, 9, 9],
        [7, 2, 65535],
    )


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("60,5,1", "x=60, y=5 is outside a.tif, which is 60 pixels wide and 40 high"),
        ("5,-1,1", "is outside"),
        ("1,5,1", "masked or nodata"),
        ("9.2,9,b", "two classes: 'b' here and 'a' in row 2"),
        ("5,5,0", "class is 0"),
        ("5,5,65536", "from 1 to 65535"),
        ("5,5,1.5", "whole number"),
        ("5,5,", "class is empty"),
        ("5,5,NA", "class is NA"),
        ("5,,1", "y is empty"),
        ("nan,5,1", "x is 'nan', not a number"),
    ],
)
def test_a_faulty_click_is_named_with_its_file_and_row(tmp_path, row, message):
    with pytest.raises(InputError, match=f"a.csv, row 4: .*{message}"):
        marks_of(save(tmp_path, f"x,y,label\n9,9,a\n\n{row}\n"), Blank(masked_before=2))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("3,5,1\n", "header x,y,label"),
        (" ,X,Y\n1,3,5\n", "no class column"),
        ("lon,lat,label\n3.1,36.1,1\n", "not georeferenced"),
        ("x,y,x,label\n1,2,3,1\n", "two columns named 'x'"),
        ("axis-0,axis-1,axis-2,label\n1,5,3,1\n2,5,3,1\n", "several planes"),
        ("x,y,label\n" + "".join(f"1,1,c{n}\n" for n in range(65)), "limit of 64"),
    ],
)
def test_a_table_that_holds_no_usable_clicks_gets_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        marks_of(save(tmp_path, text))


def test_a_possible_thousands_separator_is_not_guessed_at(tmp_path):
    path = save(tmp_path, "x;y;label\n1.234;7,25;1\n")
    assert marked(path) == {(1, 7): "1"}
    with pytest.raises(InputError, match="thousands separator"):
        marks_of(path, Blank((2000, 2000)))


def test_an_imagej_table_of_a_calibrated_image_is_not_taken_for_pixels(tmp_path):
    with pytest.raises(InputError, match="may be in µm"):
        marks_of(save(tmp_path, " ,X,Y,Counter\n1,3.25,5.75,0\n"), Blank(pixel_size=(0.25, 0.25), unit="µm"))


def test_coordinates_are_those_of_the_full_size_image(tmp_path):
    path = save(tmp_path, "x,y,label\n13,22,1\n200,80,2\n100,100,1\n101,100,2\n")
    assert marked(path, Blank(downsample=4)) == EXPECTED


def test_map_coordinates_are_placed_on_a_georeferenced_image(tmp_path):
    assert marked(save(tmp_path, "X,Y,class\n500035,3999945,1\n500509,3999791,2\n"), Blank(**UTM)) == EXPECTED
    assert marked(save(tmp_path, "x,y,label\n3,5,1\n50,20,2\n"), Blank(**UTM)) == EXPECTED


def test_the_library_takes_rows_a_label_image_or_a_data_frame():
    import pandas

    image = np.zeros((40, 60))
    image[5, 3], image[20, 50] = 1, 2
    frame = pandas.DataFrame({"row": [5, 20], "col": [3, 50], "label": [1, 2]})
    for labels in (image, frame, np.array([[50.0, 20, 2], [3, 5, 1]]), [(50, 20, "b"), (3, 5, "a")]):
        marks = marks_from_array(labels, Blank())
        assert (marks.x.tolist(), marks.y.tolist(), marks.label.tolist()) == ([3, 50], [5, 20], [1, 2])


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (np.ones((60, 40)), r"shape \(40, 60\)"),
        (np.full((40, 60), -1), "value -1"),
        ([(1, 2, 1), (1, 2)], "length"),
    ],
)
def test_the_library_refuses_other_arrays(labels, message):
    with pytest.raises(InputError, match=message):
        marks_from_array(labels, Blank())


def test_a_table_saved_by_numpy_keeps_its_ids(tmp_path):
    np.savetxt(tmp_path / "a.csv", [(1, 2, 2), (3, 4, 17)], delimiter=",", header="x,y,label")
    assert marks_of(tmp_path / "a.csv")[0].label.tolist() == [2, 17]


@pytest.mark.parametrize(
    ("rows", "message"),
    [('1,1,"a\n2,2,b\n3,3,"c\n', "a quote is not closed"), ("1,1,a\n2;2;b\n", "row 3: it has one cell")],
)
def test_a_slip_of_the_keyboard_gets_its_cause(tmp_path, rows, message):
    (tmp_path / "a.csv").write_text(f"x,y,label\n{rows}")
    with pytest.raises(InputError, match=message):
        marked(tmp_path / "a.csv")
