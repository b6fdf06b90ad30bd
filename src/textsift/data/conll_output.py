"""Writes tagged sentences as CoNLL-U or as CoNLL's plain columns."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO, Any

import polars as pl

from textsift.data.formats.conll import LINES, NOT_A_TOKEN
from textsift.data.formats.conll_layout import CONLLU_FIELDS
from textsift.data.sentences import as_lists
from textsift.data.table import Table

_UNIVERSAL_TAGS = frozenset(
    [
        "ADJ",
        "ADP",
        "ADV",
        "AUX",
        "CCONJ",
        "CONJ",
        "DET",
        "INTJ",
        "NOUN",
        "NUM",
        "PART",
        "PRON",
        "PROPN",
        "PUNCT",
        "SCONJ",
        "SYM",
        "VERB",
        "X",
    ]
)
_BREAKS = re.compile(r"[\t\r\n]")


@dataclass(frozen=True)
class TaggedColumns:
    """Where a tagger's results are."""

    tokens: tuple[str, ...]
    """The first of these columns that holds lists."""
    tags: str
    source: str | None
    """The format of the input, if its lines are in the results."""
    header: str | None
    """The last name in its header, if it has one."""
    field: str
    """The field of CoNLL-U that takes the tags."""

    def tokens_in(self, frame: pl.DataFrame) -> pl.Series:
        lists = (
            frame[name] for name in self.tokens if frame.schema.get(name) in (pl.List, pl.Array)
        )
        found = next(lists, None)
        return (
            as_lists(Table.of("", frame, format="CSV"), frame[self.tokens[0]])
            if found is None
            else found
        )


def conllu_field(trained_on: str, tags: list[Any], are_entities: bool) -> str:
    if trained_on in CONLLU_FIELDS[2:]:
        return trained_on
    return "misc" if are_entities else "upos" if _UNIVERSAL_TAGS.issuperset(tags) else "xpos"


def _cell(value: object) -> str:
    return _BREAKS.sub(" ", "" if value is None else str(value)).strip(" ") or "_"


def _with_field(fields: list[str], name: str, tag: str) -> str:
    """CoNLL-U has no field for entities, so they join what is in the last."""
    if name == "misc":
        others = [
            part for part in fields[9].split("|") if part != "_" and not part.startswith("NER=")
        ]
        tag = "|".join([*others, f"NER={tag}"])
    fields[CONLLU_FIELDS.index(name)] = tag
    return "\t".join(fields)


def _universal(row: dict[str, Any], columns: TaggedColumns) -> Iterator[str]:
    tags = map(_cell, row["tags"])
    if columns.source == "CoNLL-U":
        for line in row[LINES]:
            is_token = not line.startswith(NOT_A_TOKEN)
            yield (
                _with_field(line[1:].split("\t"), columns.field, next(tags))
                if is_token
                else line[1:]
            )
    elif tokens := row["tokens"]:
        for number, (token, tag) in enumerate(zip(tokens, tags, strict=True), 1):
            yield _with_field([str(number), _cell(token), *"_" * 8], columns.field, tag)
        yield ""


def _other_line(line: str, columns: TaggedColumns) -> str:
    """Of the lines that hold no token, the header and -DOCSTART- gain a column too."""
    if columns.header and (last := re.search(rf"(^-|\s){re.escape(columns.header)}\s*$", line)):
        separator = last[1] if last[1].isspace() else "\t"
        return line[1:].rstrip() + separator + columns.tags
    return re.sub(r"^(-DOCSTART-.*([ \t])O)$", r"\1\2O", line[1:])


def _plain(row: dict[str, Any], columns: TaggedColumns) -> Iterator[str]:
    """The tag is one more column after the input's own, as conlleval takes it."""
    tags = map(_cell, row["tags"])
    if columns.source == "CoNLL columns":
        for line in row[LINES]:
            if line.startswith(NOT_A_TOKEN):
                yield _other_line(line, columns)
            else:
                yield line[1:].rstrip(" \t") + line[0] + next(tags)
    else:
        for token, tag in zip(row["tokens"] or (), tags, strict=True):
            yield f"{_cell(token)}\t{tag}"
        yield ""


def write_conll(
    batches: Iterable[pl.DataFrame], columns: TaggedColumns, universal: bool, file: IO[bytes]
) -> None:
    sentence = _universal if universal else _plain
    kept = [LINES] if columns.source else []
    for frame in batches:
        tokens, tags = columns.tokens_in(frame), frame[columns.tags]
        rows = frame.select(*kept, tokens=tokens, tags=tags).to_dicts()
        file.write("".join(f"{line}\n" for row in rows for line in sentence(row, columns)).encode())
