import csv
import io

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from textsift import TextsiftError
from textsift.data.formats.cells import QuoteError, split_rows
from textsift.data.formats.decoding import TextFile
from textsift.data.sources import Source


def split(text, block, quoting=True):
    """Small blocks put a block's end at every place in a row."""

    file = TextFile(Source("f", lambda: io.BytesIO(text.encode()), ""), "utf-8")
    found, lines = [], []
    for rows in split_rows(file, ",", quoting, block):
        found += rows.to_lists()
        lines += rows.lines.tolist()
    return found, lines


PIECES = st.sampled_from([*'aé,,""\r\n', '""', "twelve bytes", "好" * 11])


@settings(max_examples=1000)
@given(st.lists(PIECES, max_size=25).map("".join), st.integers(1, 99), st.booleans())
@example('"a"', 1, True)
@example('a,"b""', 2, True)
@example("a\r\nb,", 2, True)
def test_any_text_splits_or_fails_as_in_the_strict_csv_module(text, block, quoting):
    mode = csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE
    reader = csv.reader(io.StringIO(text, newline=""), strict=True, quoting=mode)
    rows = []
    lines = [1]
    try:
        for row in reader:
            rows.append(row or [""])
            lines.append(reader.line_num + 1)
    except csv.Error:
        with pytest.raises(QuoteError):
            split(text, block, quoting)
    else:
        assert split(text, block, quoting) == (rows, lines[:-1])


def test_spaces_round_a_quoted_cell_are_not_part_of_it():
    assert split('a, "b, c" , d', 100)[0] == [["a", "b, c", " d"]]


@settings(max_examples=500)
@given(
    st.lists(st.sampled_from([b"a", *map(str.encode, "é好😀"), b"\x80", b"\xe5"])),
    st.integers(1, 20),
)
def test_blocks_refuse_exactly_what_is_not_utf8(pieces, block):
    content = b"".join(pieces)
    blocks = TextFile(Source("f", lambda: io.BytesIO(content), ""), "utf-8").blocks(block)
    if "\ufffd" in content.decode(errors="replace"):
        with pytest.raises(TextsiftError, match="not text in utf-8"):
            list(blocks)
    else:
        assert b"".join(blocks) == content
