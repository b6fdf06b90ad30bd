"""A token on each line, and blank lines between sentences: CoNLL-U, or CoNLL's plain columns."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import polars as pl

from textsift.data.formats.decoding import TextFile
from textsift.data.table import Table, TokenColumns, plain
from textsift.data.tags import Scheme
from textsift.errors import TextsiftError, counted, quoted

CONLLU_FIELDS = ("id", "tokens", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
LINES = "lines"
"""The column of a sentence's own lines. Each has a mark in front: for a token the separator, else
NOT_A_TOKEN."""
NOT_A_TOKEN = "-"

_SUFFIXES = (".conll", ".conllu", ".iob", ".iob2", ".bio", ".bioes", ".bmes", ".ner", ".pos")
_DOCUMENT = "-DOCSTART-"
_COMMENT = r"^#\s*[\w.]+( [\w.]+)?\s*=|^# [^\t]*$"
_HEADER = r"(?i)(id\s+)?(tokens?|words?|form)\s+(\S+\s+)*(tags?|labels?|ner|u?pos|ner_tags?)"
_MOST_COLUMNS, _LONGEST_USUAL_SENTENCE = 30, 200


@dataclass(frozen=True)
class _Form:
    separator: str
    width: int
    universal: bool
    numbered: bool
    """Whether the first column counts the tokens."""


def _token_lines(sample: str) -> list[list[str]]:
    """Those of each whole sentence."""
    blocks = re.split(r"\n\s*\n", re.sub(r"\r\n?", "\n", sample))
    lines = ([line.rstrip(" \t") for line in block.split("\n")] for block in blocks[:-1] or blocks)
    kept = [
        [
            line
            for line in block
            if line and not line.startswith(_DOCUMENT) and not re.search(_COMMENT, line)
        ]
        for block in lines
    ]
    return [block for block in kept if block]


def _form(sentences: list[list[str]]) -> _Form:
    lines = [line for sentence in sentences for line in sentence]
    tabs = 2 * sum("\t" in line for line in lines) > len(lines)
    widths = Counter(len(line.split("\t" if tabs else None)) for line in lines)
    width = max(widths, key=widths.__getitem__, default=1)
    starts = [(sentence[0].split() or [""])[0] for sentence in sentences]
    numbered = width > 2 and 2 * sum(
        bool(re.fullmatch(r"[01]([-.]\d+)?", start)) for start in starts
    ) > len(starts)
    return _Form("\t" if tabs else " ", width, numbered and width == len(CONLLU_FIELDS), numbered)


def is_conll(sample: str, suffix: str, tagging: bool | None, labelled: bool) -> bool:
    """`tagging` is what the caller knows of the task, and `labelled` whether it needs tags."""
    if suffix in _SUFFIXES or sample.startswith(_DOCUMENT):
        return True
    sentences = _token_lines(sample)
    lines, form = [line for sentence in sentences for line in sentence], _form(sentences)
    if tagging is False or suffix == ".csv" or not lines or form.width > _MOST_COLUMNS:
        return False
    rows = [line.split("\t" if form.separator == "\t" else None) for line in lines]
    fitting = [row for row in rows if len(row) == form.width and " " not in row[form.numbered]]
    if form.universal or len(fitting) < 0.8 * len(rows):
        return form.universal
    in_sentences = len(sentences) > 1 and 1.5 < len(rows) / len(sentences) < _LONGEST_USUAL_SENTENCE
    if form.width == 1:
        return bool(tagging) and in_sentences
    entities = Scheme.of(sorted({row[-1] for row in fitting[1:]})) is not None
    return in_sentences or entities or (bool(tagging) and (labelled or form.separator == "\t"))


def _malformed(name: str, rows: pl.DataFrame, wrong: pl.Expr, expected: str) -> None:
    if len(bad := rows.filter(wrong)):
        raise TextsiftError(
            f"{name}, line {bad['number'][0]:,}: expected {expected}, but found "
            f"{quoted(bad['line'][0])}. Correct the line or remove it."
        )


def _universal_tokens(name: str, rows: pl.DataFrame) -> pl.DataFrame:
    line, fields = pl.col("line"), pl.col("fields")
    rows = rows.with_columns(fields=line.str.strip_chars_end(" \t").str.split("\t"))
    is_word = ~pl.col("blank") & ~line.str.starts_with("#")
    sound = (fields.list.len() == len(CONLLU_FIELDS)) & line.str.contains(r"^\d+([-.]\d+)?\t")
    _malformed(name, rows, is_word & ~sound, "a number and nine more columns, parted by tabs")
    rows = rows.with_columns(token=line.str.contains(r"^\d+\t"))
    in_turn = fields.list.first() == pl.col("token").cum_sum().over("block").cast(pl.String)
    _malformed(name, rows, pl.col("token") & ~in_turn, "the next word's number, or a blank line")
    return rows


def _column_tokens(name: str, rows: pl.DataFrame, form: _Form) -> pl.DataFrame:
    line, fields = pl.col("line"), pl.col("fields")
    tabbed = line.str.strip_chars_end(" \t").str.split("\t")
    rows = rows.with_columns(
        fields=tabbed if form.separator == "\t" else line.str.extract_all(r"[^ \t]+")
    )
    fits = fields.list.len() == form.width
    comment = line.str.contains(_COMMENT) & (
        ~fits | line.str.contains(" = ") & ~line.str.contains("\t")
    )
    header = (pl.col("number") == 1) & line.str.contains(f"^{_HEADER}\\s*$")
    rows = rows.with_columns(token=~(pl.col("blank") | comment | header))
    if (
        form.separator == " "
        and not form.numbered
        and rows.select((pl.col("token") & ~fits).any()).item()
    ):
        # A token may hold a space, if what follows it is as on the other lines.
        tags = rows.filter(pl.col("token") & fits)["fields"].list.last().unique().implode()
        extra = fields.list.len().cast(pl.Int64) - form.width
        spaced = (extra > 0) & fields.list.last().is_in(tags)
        spaced &= ~fields.list.get(-2, null_on_oob=True).is_in(tags) | (form.width == 1)
        word = fields.list.head(extra.clip(0) + 1).list.join(" ")
        joined = pl.concat_list(word, fields.list.slice(extra.clip(0) + 1))
        rows = rows.with_columns(fields=pl.when(spaced).then(joined).otherwise(fields))
    parted = "tabs" if form.separator == "\t" else "spaces"
    expected = f"{counted(form.width, 'column')} parted by {parted}, as on the other lines"
    wrong = ~fits | (fields.list.get(int(form.numbered), null_on_oob=True) == "")
    _malformed(name, rows, pl.col("token") & wrong, expected)
    return rows


def _parsed(name: str, lines: list[bytes], first: int, form: _Form) -> pl.DataFrame:
    """Each line with its sentence. Comments go with the sentence after them."""
    line = pl.col("line")
    rows = (
        pl.Series("line", lines, pl.Binary)
        .cast(pl.String)
        .to_frame()
        .with_row_index("number", first)
    )
    rows = rows.with_columns(blank=~line.str.contains(r"\S") | line.str.starts_with(_DOCUMENT))
    rows = rows.with_columns(
        block=(pl.col("blank").shift(fill_value=True) & ~pl.col("blank")).cum_sum()
    )
    rows = _universal_tokens(name, rows) if form.universal else _column_tokens(name, rows, form)
    own = pl.when(pl.col("token").any().over("block")).then("block")
    return rows.with_columns(sentence=own.backward_fill().forward_fill())


def _sentences(rows: pl.DataFrame, form: _Form, columns: dict[str, int]) -> pl.DataFrame:
    mark = pl.when("token").then(pl.lit(form.separator)).otherwise(pl.lit(NOT_A_TOKEN))
    cells = {
        name: pl.col("fields").list.get(at, null_on_oob=True).str.strip_chars()
        for name, at in columns.items()
    }
    rows = rows.filter(pl.col("sentence").is_not_null()).with_columns(
        **cells, line=mark + pl.col("line")
    )
    grouped = rows.group_by("sentence", maintain_order=True)
    return grouped.agg(*(pl.col(name).filter("token") for name in columns), **{LINES: "line"}).drop(
        "sentence"
    )


def _batches(file: TextFile, form: _Form, columns: dict[str, int]) -> Iterator[pl.DataFrame]:
    """The last sentence of a batch may not be whole, so it waits for the next."""
    batches, first = file.lines(), 1
    lines = next(batches)
    for more in batches:
        rows = _parsed(file.name, lines, first, form)
        whole = rows.filter(pl.col("sentence") < pl.col("sentence").max())
        yield _sentences(whole, form, columns)
        lines, first = lines[len(whole) :] + more, first + len(whole)
    ending = [b""] if lines and lines[-1].strip() else []
    yield _sentences(_parsed(file.name, lines + ending, first, form), form, columns)


def _line_of(batches: Callable[[], Iterator[pl.DataFrame]], row: int) -> str:
    lengths = pl.concat([batch[LINES].list.len() for batch in batches()])
    return f"line {int(lengths[:row].sum()) + 1:,}"


def read_conll(file: TextFile, sample: str) -> Table:
    form = _form(_token_lines(sample))
    if plain(file.source.suffix) == ".conllu":
        form = _Form("\t", len(CONLLU_FIELDS), universal=True, numbered=True)
    if form.universal:
        columns = {
            name: CONLLU_FIELDS.index(name)
            for name in ("tokens", "lemma", "upos", "xpos", "feats", "deprel")
        }
        usual = TokenColumns("tokens", "upos", LINES)
    else:
        columns = {str(at + 1): at for at in range(form.width)}
        usual = TokenColumns(
            str(form.numbered + 1), str(form.width) if form.width > 1 else None, LINES
        )

    def batches() -> Iterator[pl.DataFrame]:
        return _batches(file, form, columns)

    found = {"format": "CoNLL-U" if form.universal else "CoNLL columns", "encoding": file.encoding}
    return Table(
        file.name,
        [*columns, LINES],
        batches,
        found,
        tokens=usual,
        place=lambda row: _line_of(batches, row),
    )
