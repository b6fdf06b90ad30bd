"""A token on each line, and blank lines between sentences: CoNLL-U, or CoNLL's plain columns."""

import re
from collections.abc import Callable, Iterator

import polars as pl

from textsift.data.formats.conll_layout import COMMENT, CONLLU_FIELDS, DOCUMENT, Form
from textsift.data.formats.decoding import TextFile
from textsift.data.table import Table, TokenColumns
from textsift.errors import TextsiftError, counted, notify, quoted

LINES = "lines"
"""The column of a sentence's own lines. Each has a mark in front: for a token the separator, else
NOT_A_TOKEN."""
NOT_A_TOKEN = "-"
_ENTITY_IN_MISC = r"(?:^|\|)(?:NER?|name)=([^|]+)"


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


def _with_spaced_tokens(name: str, rows: pl.DataFrame, width: int) -> pl.DataFrame:
    """A token may hold a space, if no part of it could be a tag and the line ends in one."""
    fields = pl.col("fields")
    tags = (
        rows.filter(pl.col("token") & (fields.list.len() == width))["fields"].list.last().unique()
    )
    extra = (fields.list.len().cast(pl.Int64) - width).clip(0)
    is_tag = pl.element().is_in(tags.implode()) | pl.element().str.contains("^[BI]-")
    spaced = (
        (extra > 0)
        & fields.list.last().is_in(tags.implode())
        & ~fields.list.slice(1, extra).list.eval(is_tag).list.any()
    )
    spaced = pl.col("token") & (spaced | (extra > 0) & (width == 1))
    if len(found := rows.filter(spaced)):
        notify(
            f"{name}: took {counted(len(found), 'token')} to hold a space, first on line "
            f"{found['number'][0]:,}."
        )
    joined = pl.concat_list(
        fields.list.head(extra + 1).list.join(" "), fields.list.slice(extra + 1)
    )
    return rows.with_columns(fields=pl.when(spaced).then(joined).otherwise(fields))


def _column_tokens(name: str, rows: pl.DataFrame, form: Form) -> pl.DataFrame:
    line, fields, width = pl.col("line"), pl.col("fields"), len(form.columns)
    tabbed = line.str.strip_chars_end(" \t").str.split("\t")
    rows = rows.with_columns(
        fields=tabbed if form.separator == "\t" else line.str.extract_all(r"[^ \t]+")
    )
    fits = fields.list.len() == width
    usual = line.str.contains(r" = |^# (id|new(doc|par))\b") | (form.separator == "\t")
    comment = line.str.contains(COMMENT) & (~fits | usual & ~line.str.contains(r"^#[^ \t]*\t"))
    rows = rows.with_columns(token=~(pl.col("blank") | comment))
    if form.header:
        rows = rows.with_columns(
            token=pl.col("token") & (fields.list.join("\t") != "\t".join(form.columns))
        )
    if (
        form.separator == " "
        and not form.token
        and rows.select((pl.col("token") & ~fits).any()).item()
    ):
        rows = _with_spaced_tokens(name, rows, width)
    parted = "tabs" if form.separator == "\t" else "spaces"
    expected = f"{counted(width, 'column')} parted by {parted}, as on the other lines"
    wrong = ~fits | (fields.list.get(form.token, null_on_oob=True) == "")
    _malformed(name, rows, pl.col("token") & wrong, expected)
    return rows


def _parsed(name: str, lines: list[bytes], first: int, form: Form) -> pl.DataFrame:
    """Each line with its sentence. Comments go with the sentence after them."""
    line = pl.col("line")
    rows = (
        pl.Series("line", lines, pl.Binary)
        .cast(pl.String)
        .to_frame()
        .with_row_index("number", first)
    )
    rows = rows.with_columns(blank=~line.str.contains(r"\S") | line.str.starts_with(DOCUMENT))
    rows = rows.with_columns(
        block=(pl.col("blank").shift(fill_value=True) & ~pl.col("blank")).cum_sum()
    )
    rows = _universal_tokens(name, rows) if form.universal else _column_tokens(name, rows, form)
    own = pl.when(pl.col("token").any().over("block")).then("block")
    return rows.with_columns(sentence=own.backward_fill().forward_fill())


def _sentences(rows: pl.DataFrame, form: Form, columns: dict[str, pl.Expr]) -> pl.DataFrame:
    mark = pl.when("token").then(pl.lit(form.separator)).otherwise(pl.lit(NOT_A_TOKEN))
    kept = rows.filter(pl.col("sentence").is_not_null())
    # The file's own names for its columns could be any of those in use here.
    cells = {str(at): cell for at, cell in enumerate(columns.values())}
    kept = kept.with_columns(**cells, line=mark + pl.col("line"))
    lists = (pl.col(at).filter("token") for at in cells)
    grouped = kept.group_by("sentence", maintain_order=True).agg(*lists, "line").drop("sentence")
    return grouped.rename(dict(zip(grouped.columns, [*columns, LINES], strict=True)))


def _batches(file: TextFile, form: Form, columns: dict[str, pl.Expr]) -> Iterator[pl.DataFrame]:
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


def read_conll(file: TextFile, sample: str, form: Form) -> Table:
    columns = {
        name: pl.col("fields").list.get(at, null_on_oob=True).str.strip_chars(" ")
        for at, name in enumerate(form.columns)
    }
    if form.universal:
        entities = columns["misc"].str.extract(_ENTITY_IN_MISC).fill_null("O")
        columns = {
            name: columns[name] for name in ("tokens", "lemma", "upos", "xpos", "feats", "deprel")
        }
        columns |= {"ner": entities} if re.search(r"[\t|](NER?|name)=[BO]", sample) else {}
    usual = TokenColumns(
        form.columns[form.token], None if form.tag is None else form.columns[form.tag], LINES
    )

    def batches() -> Iterator[pl.DataFrame]:
        return _batches(file, form, columns)

    found = {"format": "CoNLL-U" if form.universal else "CoNLL columns", "encoding": file.encoding}
    found |= {"header": "yes"} if form.header else {}
    return Table(
        file.name,
        [*columns, LINES],
        batches,
        found,
        tokens=usual,
        place=lambda row: _line_of(batches, row),
    )
