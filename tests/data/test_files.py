"""The same rows, saved in the ways that people save them."""

import bz2
import csv
import gzip
import io
import json
import lzma
import tarfile
import threading
import zipfile
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import textsift
from textsift import TextsiftError, limits

ROWS = [
    ("The café was lovely, really", "good"),
    ('He said "never again" and left', "bad"),
    ("Cold soup; slow staff", "bad"),
    ("It’s worth the trip – go", "good"),
    ("A naïve and sweet little place", "good"),
    ("Overpriced at £30 a head", "bad"),
    ("Best meal of the year", "good"),
    ("We waited an hour, then gave up", "bad"),
]
HEADER = [("review", "verdict")]
RECORDS = [dict(zip(*HEADER, row, strict=True)) for row in ROWS]


def delimited(rows=HEADER + ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def unquoted(separator, rows=HEADER + ROWS):
    return "".join(f"{separator.join(row)}\n" for row in rows)


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def tarred(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, text in reversed(files.items()):
            entry = tarfile.TarInfo(name)
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
    return content.getvalue()


def label_studio(text, label):
    def annotation(choice, **more):
        return {"result": [{"from_name": "mood", "value": {"choices": [choice]}}], **more}

    return {
        "data": {"body": text},
        "annotations": [annotation(label), annotation("x", was_cancelled=True)],
    }


def documents(prefix=""):
    return {f"{prefix}{label}/{number}.txt": text for number, (text, label) in enumerate(ROWS)}


def rows_of(source, **options):
    examples = textsift.read(source, **options).examples
    texts = examples.inputs.texts
    strings = [
        bytes(texts.data[start:end]).decode()
        for start, end in zip(texts.starts, texts.ends, strict=True)
    ]
    return sorted(
        zip(strings, (examples.labels[answer] for answer in examples.answers), strict=True)
    )


VARIANTS = {
    "comma.csv": delimited(),
    "semicolon.csv": delimited(delimiter=";"),
    "tab.txt": delimited(delimiter="\t"),
    "pipe.psv": delimited(delimiter="|"),
    "at.txt": unquoted("@", ROWS),
    "unquoted.tsv": unquoted("\t"),
    "all quoted.csv": delimited(quoting=csv.QUOTE_ALL),
    "no header.csv": delimited(ROWS),
    "label first.csv": delimited([row[::-1] for row in ROWS]),
    "crlf.csv": delimited(lineterminator="\r\n"),
    "cr.csv": delimited(lineterminator="\r"),
    "title.csv": "Survey of diners\n\n" + delimited(),
    "padded title.csv": "Survey of diners;\n;\n" + delimited(delimiter=";"),
    "notes.csv": "Exported,2024-05-01\nBy,the front desk\n\n" + delimited(),
    "wide title.csv": "Survey of diners, May 2024\n" + delimited(),
    "questions.csv": delimited([("What did you think of it?", "Main reason"), *ROWS]),
    "joined.csv": delimited(HEADER + ROWS[:5]) + "\ufeff" + delimited(HEADER + ROWS[5:]),
    "qualtrics.csv": delimited(
        [("Q1", "Q2"), ("Why?", "Verdict"), ('{"ImportId":"1"}',) * 2, *ROWS]
    ),
    "no header.tsv": unquoted("\t", ROWS),
    "sep line.csv": "sep=;\n" + delimited(delimiter=";"),
    "blank rows.csv": delimited([*HEADER, (), *ROWS[:3], ("", ""), *ROWS[3:], (), ()]),
    "trailing separator.csv": delimited([(*row, "") for row in HEADER + ROWS]),
    "pandas index.csv": pd.DataFrame(RECORDS).to_csv(),
    "pandas numbers.csv": pd.DataFrame(ROWS).to_csv(index=False),
    "bom.csv": delimited().encode("utf-8-sig"),
    "utf16.txt": delimited(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "cp1252.csv": delimited().encode("cp1252"),
    "book.xlsx": workbook(data=[("A title",), (), *HEADER, *ROWS[:2], (), *ROWS[2:]]),
    "list.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"version": "1", "rows": RECORDS}),
    "pandas.json": pd.DataFrame(RECORDS).to_json(),
    "split.json": pd.DataFrame(RECORDS).to_json(orient="split"),
    "lines.jsonl": "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "lines.json": "\n".join(map(json.dumps, RECORDS)),
    "json without suffix": json.dumps(RECORDS),
    "studio.json": json.dumps([label_studio(*row) for row in ROWS]),
    "doccano.jsonl": "\n".join(
        json.dumps({"id": 1, "text": text, "label": [label] if label else [], "Comments": []})
        for text, label in [*ROWS, ("Not labelled yet", None)]
    ),
    "fasttext.train": "".join(f"__label__{label} {text}\n" for text, label in ROWS),
    "table.parquet": pd.DataFrame(RECORDS).astype({"verdict": "category"}).to_parquet(),
    "a.csv.gz": gzip.compress(delimited().encode("cp1252")),
    "a.csv.bz2": bz2.compress(delimited().encode()),
    "a.parquet.xz": lzma.compress(pd.DataFrame(RECORDS).to_parquet()),
    "table.zip": zipped({"README.md": "About", "data/a.csv": delimited(), "__MACOSX/._a.csv": "x"}),
    "folders.zip": zipped({"set/README": "About", **documents("set/")}),
    "folders.tgz": tarred({**documents("./"), "unsup/1.txt": "No label", "good/.DS_Store": "x"}),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_every_way_of_saving_gives_the_same_rows(saved, name):
    assert rows_of(saved(name, VARIANTS[name])) == sorted(ROWS)


@settings(max_examples=300)
@given(
    name=st.sampled_from(sorted(VARIANTS)),
    edits=st.lists(
        st.tuples(
            st.floats(0, 1),
            st.integers(0, 3),
            st.binary(max_size=2) | st.sampled_from([b'"', b",", b"\n", b"[", b"{}", b"null"]),
        ),
        min_size=1,
        max_size=4,
    ),
)
def test_a_mangled_file_is_read_or_refused_but_never_crashes(saved, name, edits):
    content = bytearray(saved(name, VARIANTS[name]).read_bytes())
    for place, length, insert in edits:
        at = int(place * len(content))
        content[at : at + length] = insert
    with suppress(TextsiftError):
        assert len(textsift.read(saved(name, bytes(content)))) > 0


def test_a_folder_with_each_file_in_its_own_encoding(saved, tmp_path):
    for number, (name, text) in enumerate(documents("set/").items()):
        saved(name, text.encode(("utf-8", "utf-16", "cp1252", "utf-8-sig")[number % 4]))
    assert rows_of(tmp_path) == sorted(ROWS)


def test_an_archive_of_several_splits_names_the_choice(saved):
    archive = saved(
        "all.tar.gz", tarred({**documents("set/train/"), "set/test/good/1.txt": "Fine"})
    )
    with pytest.raises(TextsiftError, match=r"all\.tar\.gz/set/train"):
        textsift.read(archive)
    assert rows_of(archive / "set" / "train") == sorted(ROWS)


def test_a_glob_joins_files_whose_columns_differ_in_order_and_case(saved, tmp_path):
    saved("a1.csv", delimited(HEADER + ROWS[:4]))
    saved(
        "a2.csv",
        delimited([("Verdict", "Review"), *(row[::-1] for row in ROWS[4:])], delimiter=";"),
    )
    assert rows_of(tmp_path / "a*.csv") == sorted(ROWS)
    saved("a3.csv", "text,label\nsome more words,good\n")
    with pytest.raises(TextsiftError, match="same columns"):
        textsift.read(tmp_path / "a*.csv")


@pytest.mark.parametrize(
    "name", ["comma.csv", "a.csv.gz", "book.xlsx", "table.parquet", "lines.jsonl"]
)
def test_standard_input(saved, name, monkeypatch):
    with saved(name, VARIANTS[name]).open() as file:
        monkeypatch.setattr("sys.stdin", file)
        assert rows_of("-") == sorted(ROWS)


def test_urls(saved, tmp_path, monkeypatch):
    class Handler(SimpleHTTPRequestHandler):
        def send_header(self, name, value):
            cut_short = name == "Content-Length" and "cut" in self.path
            super().send_header(name, "9999" if cut_short else value)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    saved("a.csv", delimited())
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        assert rows_of(f"{url}/a.csv?key=secret") == sorted(ROWS)
        for path, message in (
            ("b.csv?key=secret", "404"),
            ("a.csv?cut", "cut short"),
            ("", "web page"),
        ):
            with pytest.raises(TextsiftError, match=message) as caught:
                textsift.read(f"{url}/{path}")
            assert "secret" not in str(caught.value)
        server.shutdown()


def test_stray_quotes_in_a_tab_file_merge_no_rows(saved):
    for strays in (
        [('"Opens here', "bad"), ('closes here"', "good")],
        [('"Wow" she said', "good")],
    ):
        assert rows_of(saved("a.tsv", unquoted("\t", ROWS + strays))) == sorted(ROWS + strays)


@pytest.mark.parametrize("separator", ",;\t")
def test_line_breaks_in_quoted_cells(saved, separator):
    rows = [*ROWS, ("One line\nand another\r\nand a third", "good")]
    assert rows_of(saved("a.csv", delimited(HEADER + rows, delimiter=separator))) == sorted(rows)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_accents_far_into_a_file(saved, encoding):
    rows = [("Plain words only", "good")] * 30_000 + ROWS
    assert rows_of(saved("a.csv", delimited(HEADER + rows).encode(encoding))) == sorted(rows)


def test_options_override_what_is_detected(saved):
    rows = [("Příliš žluťoučký kůň, že", "ano"), ("Úpěl ďábelské ódy, ne", "ne")] * 2
    path = saved("a.dat", unquoted("~", rows).encode("cp1250"))
    assert rows_of(path, encoding="cp1250", separator="~", header=False) == sorted(rows)


def test_a_workbook_keeps_text_below_many_numbers_and_asks_which_sheet(saved):
    numbered = [
        ("text", "label"),
        *(("Some words", row % 2) for row in range(1500)),
        ("More", "other"),
    ]
    path = saved("a.xlsx", workbook(first=numbered, second=HEADER + ROWS * 3, notes=[("Read me",)]))
    with pytest.raises(TextsiftError, match=r"'first', 'second'\. .*--sheet"):
        textsift.read(path)
    assert textsift.read(path, sheet="First").labels == {"0": 750, "1": 750, "other": 1}


def test_a_short_row_is_reported_with_its_line(saved, caplog):
    dataset = textsift.read(saved("a.tsv", unquoted("\t") + "A space for a tab good\n"))
    assert dataset.skipped == {"no label": 1}
    assert "line 10" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", delimited() + "Nice, but slow,good\n", {}, "line 10: 3 cells"),
        ("a.csv", delimited() + '"Never closed,good\nMore,bad\n', {}, "line 10: .*never closed"),
        ("a.csv", delimited() + '"Stray,good\nMore,bad\n"Again,bad\n', {}, "line 10: .*quote"),
        ("a.csv", delimited().encode("cp1252"), {"encoding": "utf-8"}, "line 2: .*--encoding"),
        ("a.csv", delimited(), {"encoding": "klingon"}, "no encoding 'klingon'"),
        ("a.jsonl", '{"text": "a"}\n\n{"text": }\n', {}, "line 3, column 10"),
        ("a.jsonl", '{"text": "a"}\n5\n', {}, "line 2: expected an object"),
        ("a.json", "[" * 100_000, {}, "over 100 deep"),
        ("a.jsonl", '{"a": ' + "[" * 200 + "]" * 200 + "}", {}, "over 100 deep"),
        ("a.csv.gz", VARIANTS["a.csv.gz"][:-20], {}, "cut short"),
        ("a.zip", VARIANTS["table.zip"][:-30], {}, "cut short"),
        ("a.zip", zipped({"train.csv": "a", "test.csv": "b"}), {}, r"a\.zip/test\.csv"),
        ("a.parquet", VARIANTS["table.parquet"][:-30], {}, "not a whole Parquet"),
        ("a.csv", "<!DOCTYPE html><p>Please sign in", {}, "web page"),
        ("a.png", b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 9, {}, "not text"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_fault_is_named_with_its_place(saved, name, content, options, message):
    with pytest.raises(TextsiftError, match=message):
        textsift.read(saved(name, content), **options)


def test_input_past_a_limit_is_refused(saved, monkeypatch):
    huge = 'text,label\nfine,a\n"' + "word " * 8_000_000 + '",b\n'
    with pytest.raises(TextsiftError, match=r"line 3: .*20 MB"):
        textsift.read(saved("a.csv", huge), separator=",")
    with pytest.raises(TextsiftError, match="over the limit of 10,000"):
        len(textsift.read(pl.DataFrame({"text": "a", "label": [f"c{n}" for n in range(10_001)]})))
    monkeypatch.setattr(limits, "EXPANSION_ALLOWANCE", 10**6)
    for name, content in (
        ("a.gz", gzip.compress(huge.encode())),
        ("a.zip", zipped({"a.csv": huge})),
    ):
        with pytest.raises(TextsiftError, match="200 times its size"):
            textsift.read(saved(name, content))


def test_a_glob_of_class_folders_and_a_folder_with_no_classes(saved, tmp_path):
    for name, text in documents().items():
        saved(name, text)
    assert rows_of(tmp_path / "*") == sorted(ROWS)
    with pytest.raises(TextsiftError, match="no column that looks like a label"):
        textsift.read(tmp_path / "good")


def test_a_blank_row_or_an_odd_row_never_hides_the_rows_above_it(saved):
    rows = [*ROWS[:3], ("Meh", "neutral"), *ROWS[3:]]
    content = delimited([("Was denken Sie", "Stimmung"), *rows[:3], (), *rows[3:]])
    assert rows_of(saved("a.csv", content)) == sorted(rows)


def test_a_doubtful_header_is_announced(saved, caplog):
    path = saved("a.csv", delimited([("Meh", "neutral"), *ROWS]))
    assert rows_of(path) == sorted(ROWS)
    assert "--no-header" in caplog.text
    assert len(rows_of(path, header=False)) == len(ROWS) + 1


def test_a_survey_header_of_two_rows(saved):
    header = [("Why?", "Reasons", ""), ("Open-Ended Response", "Price", "Staff")]
    rows = [(text, "x" * (label == "good"), "x" * (label == "bad")) for text, label in ROWS]
    assert textsift.read(saved("a.xlsx", workbook(data=header + rows))).labels == {
        "Price": 4,
        "Staff": 4,
    }


def test_lists_in_one_file_and_single_labels_in_another_are_refused(saved, tmp_path):
    saved("a.csv", "text,label\ngood film,x\nbad film,y\n")
    saved("b.jsonl", '{"text": "fine film", "label": ["x", "y"]}\n')
    with pytest.raises(textsift.TextsiftError, match="'label' holds lists in some files"):
        textsift.read(tmp_path / "*")


def test_lists_in_json_keep_any_number_and_survive_half_a_character(saved):
    row = '{"text": "a b", "label": "x", "ids": [%s], "mixed": [9007199254740993, 0.5, null]}\n'
    frame = textsift.read(saved("a.jsonl", row % (1 << 70) + row % 1)).to_frame()
    assert frame["ids"].to_list() == [[str(1 << 70)], ["1"]]
    assert frame["mixed"][0].to_list() == [2.0**53, 0.5, None]
    with pytest.raises(textsift.TextsiftError, match="half of a character"):
        textsift.read(saved("b.jsonl", row % r'"\ud83d"'))
