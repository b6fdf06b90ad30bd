import csv
import io

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from textsift.data.formats.cells import QuoteError, split_rows
from textsift.data.formats.decoding import TextFile
from textsift.data.sources import Source


def split(text, block, quoting=True):
    """Small blocks put a block's end at every place in a row."""

    class InBlocks(TextFile):
        def blocks(self):
            return super().blocks(block)

    file = InBlocks(Source("f", lambda: io.BytesIO(text.encode()), ""), "utf-8")
    batches = list(split_rows(file, ",", quoting))
    return [row for rows in batches for row in rows.to_lists()], [
        line for rows in batches for line in rows.lines
    ]


@given(st.text('aé,"\r\n', max_size=30), st.integers(1, 9), st.booleans())
@example('"a"', 1, True)
@example('a,"b""', 2, True)
@example("a\r\nb,", 2, True)
def test_any_text_splits_or_fails_as_in_the_strict_csv_module(text, block, quoting):
    mode = csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE
    reader, rows, lines = (
        csv.reader(io.StringIO(text, newline=""), strict=True, quoting=mode),
        [],
        [1],
    )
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
