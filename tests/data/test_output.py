import csv
import json
import os

import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic import trained

import textsift
from textsift.data.output import Results, writer_for
from textsift.data.reader import open_table
from textsift.data.table import FileOptions

CELLS = st.text(
    st.sampled_from("a1 ,;\"'\t\n\r=\\é好😀\x85")
    | st.characters(codec="utf-8", min_codepoint=32, max_codepoint=0xD7FF),
    max_size=12,
)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "json", "parquet"])
@settings(max_examples=40)
@given(rows=st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6))
def test_writing_then_reading_gives_the_same_rows(tmp_path, suffix, rows):
    rows = [(f"0{number}", *row) for number, row in enumerate(rows)]
    frame = pl.DataFrame(rows, ["id", "text", "note"], orient="row")
    path = tmp_path / f"a.{suffix}"
    writer_for(path)(Results([frame[:1], frame[1:]], raw=True))
    assert open_table(path, FileOptions(encoding="utf-8")).collect().fill_null("").rows() == rows


RISKY = ["=1+1", "+cmd|' /C calc'!A0", "-2+3", "@SUM(A1)", "\t=1", " =1", "＝1"]
SAFE = ["-3", "+1.5", "-1e5", "-2,5", "0114709", "1e5", "a=b", "<r>x</r>", "http://example.com"]


@pytest.mark.parametrize(("suffix", "separator"), [("csv", ","), ("tsv", "\t")])
def test_formulas_get_an_apostrophe_and_numbers_do_not(tmp_path, suffix, separator):
    path, data = tmp_path / f"a.{suffix}", {"text": RISKY + SAFE, "=note": ["x"] * 16}
    for raw, guard in ((False, "'"), (True, "")):
        textsift.predict(trained("binary"), data, output=path, raw=raw)
        with path.open(newline="", encoding="utf-8") as file:
            header, *rows = csv.reader(file, delimiter=separator)
        assert header[1] == f"{guard}=note"
        assert [row[0] for row in rows] == [guard + text for text in RISKY] + SAFE


def test_in_excel_every_text_is_a_string_cell(tmp_path):
    textsift.predict(
        trained("multilabel"),
        {"text": RISKY + SAFE, "id": [10**17 + 1] * 16},
        output=tmp_path / "a.xlsx",
    )
    _, *rows = openpyxl.load_workbook(tmp_path / "a.xlsx").active.rows
    assert [(row[0].value, row[0].data_type) for row in rows] == [
        (text, "s") for text in RISKY + SAFE
    ]
    assert (rows[0][1].value, rows[0][3].data_type) == (str(10**17 + 1), "n")


def test_text_too_long_for_excel_is_an_error_that_keeps_the_old_file(saved, tmp_path):
    path = saved("a.xlsx", "old")
    with pytest.raises(textsift.TextsiftError, match="Excel cannot hold the text in row 2"):
        textsift.predict(trained("binary"), ["short", "😀" * 20_000], output=path)
    assert (path.read_text(), os.listdir(tmp_path)) == ("old", ["a.xlsx"])


def test_nested_json_comes_out_as_it_went_in(saved, tmp_path):
    rows = [
        {
            "id": "1e5",
            "text": "refund parcel",
            "meta": {"a": [1, {"b": None}]},
            "n": 2**60,
            "tags": ["x;y"],
        }
    ]
    source = saved("in.jsonl", json.dumps(rows[0]))
    for name in ("out.jsonl", "out.csv"):
        textsift.predict(trained("multilabel"), source, output=tmp_path / name)
    assert json.loads((tmp_path / "out.jsonl").read_text()).items() >= rows[0].items()
    (flat,) = pl.read_csv(tmp_path / "out.csv").to_dicts()
    assert (json.loads(flat["tags"]), flat["prediction"]) == (["x;y"], "billing;delivery")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_one_message():
    with pytest.raises(textsift.TextsiftError, match="No space left"):
        trained("binary").save("/dev/full")


def test_a_replaced_file_keeps_its_permissions(saved):
    path = saved("m.sift", "old")
    path.chmod(0o600)
    trained("binary").save(path)
    assert path.stat().st_mode & 0o777 == 0o600
