import numpy as np
import pytest
from label_files import save

from texseg import InputError
from texseg.io.tables import read_rows, table_text


def test_numbers_are_short_and_formulas_stay_text():
    rows = [[123456789, 1 / 3, np.float32(-0.5), np.int64(-2), None, "=1+1", "@x", "<b>x", "a,b"]]
    assert table_text(None, rows) == "123456789,0.333333,-0.5,-2,,'=1+1,'@x,<b>x,\"a,b\"\n"


@pytest.mark.parametrize("text", ["=1+1", "'=1+1", "-", "'a", 'say "x"', "a;b", "µ", "two\nlines"])
def test_text_reads_back_as_it_was_written(tmp_path, text):
    table = read_rows(save(tmp_path, table_text(["id", "name"], [[1, text]])))
    assert list(table) == [(2, ["1", text])]


def test_rows_keep_their_numbers_past_titles_and_blanks(tmp_path):
    table = read_rows(save(tmp_path, "\nImages, by group\n\n Image ;Group\n;\na;b\nc\n"), {"image", "group"})
    assert table.columns == ["image", "group"]
    assert list(table) == [(6, ["a", "b"]), (7, ["c", ""])]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a,b\n1,5,2\n", "row 2: it has 3 cells"),
        (b'a,b\n1,"x\n2,y\n', "quote is not closed"),
        ("a,b\n1,\xb5".encode("cp1252"), "not UTF-8"),
        ("a,b\n".encode("utf-16"), "not UTF-8"),
        (b"a,b\n" + b"1,2\n" * 2_100_000, "limit of 2,000,000"),
    ],
    ids=["ragged", "quote", "cp1252", "utf-16", "long"],
)
def test_a_table_that_cannot_be_trusted_is_refused(tmp_path, content, message):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(InputError, match=f"a.csv.*{message}"):
        list(read_rows(tmp_path / "a.csv"))
