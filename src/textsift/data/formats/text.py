"""Tells the text formats apart, by a file's name and its first lines."""

import re

from textsift.data.formats import conll, delimited, lines, records
from textsift.data.formats.conll_layout import conll_form
from textsift.data.formats.decoding import TextFile
from textsift.data.label_names import plain
from textsift.data.sources import Source
from textsift.data.table import FileOptions, Table
from textsift.errors import TextsiftError

_DELIMITED_SUFFIXES = (".csv", ".tsv", ".tab", ".psv")
_JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
_SAMPLE_BYTES = 1 << 16
_SAMPLE_LINES = 20


def _is_one_json_value(first_line: str, suffix: str) -> bool:
    """As opposed to one a line, which people also save as .json."""
    if first_line.startswith("[") or first_line == "{":
        return True
    return suffix not in _JSON_LINES_SUFFIXES and not first_line.endswith("}")


def _is_fasttext(first_lines: list[str], suffix: str) -> bool:
    labelled = sum(bool(re.search(r"(^|\s)__label__\S", line)) for line in first_lines)
    if labelled <= len(first_lines) / 2:
        return False
    spaced = re.match(r"__label__[^\s,;]+,?\s", first_lines[0])
    return suffix not in _DELIMITED_SUFFIXES or bool(spaced)


def _is_header(line: str, expected: tuple[str, ...]) -> bool:
    """Whether the line is a row of column names that holds the expected ones, and no sentence."""
    cells = re.split(r"[,;\t|]", line)
    named = [plain(name) for name in expected if not name.isdigit()]
    prose = re.search(r"[a-z][.!?]( |$)", line) or (
        ", " in line and any(" " in cell.strip() for cell in cells)
    )
    return bool(named) and not prose and {plain(cell.strip(' "')) for cell in cells} >= set(named)


def read_text(source: Source, options: FileOptions) -> Table:
    file = TextFile.open(source, options.encoding)
    sample, suffix = file.sample(_SAMPLE_BYTES).strip(), source.suffix
    if options.separator is not None and not options.tagging:
        return delimited.read_delimited(file, options)
    first_lines = [line.strip() for line in re.split(r"[\r\n]+", sample)[:_SAMPLE_LINES]]
    if re.match(r"<(!doctype html|html)", sample, re.IGNORECASE):
        raise TextsiftError(f"{source.name} is a web page. Save or export the data itself.")
    if suffix in (".json", *_JSON_LINES_SUFFIXES) or re.match(r'(\[\s*)?\{\s*"[^"]*"\s*:', sample):
        only_line = len(first_lines) == 1 and suffix == ".json"
        whole = sample and (only_line or _is_one_json_value(first_lines[0], suffix))
        return records.read_json(file) if whole else records.read_json_lines(file)
    if _is_fasttext(first_lines, suffix):
        return lines.read_fasttext(file)
    if form := conll_form(sample, suffix, options):
        return conll.read_conll(file, sample, form)
    is_table = suffix in _DELIMITED_SUFFIXES or _is_header(first_lines[0], options.expected)
    if options.lines and not is_table and (options.header, options.separator) == (None, None):
        return lines.read_plain(file)
    return delimited.read_delimited(file, options)
