"""Tells whether a file has a token on each line, and what its columns are."""

import re
from collections import Counter
from dataclasses import dataclass
from statistics import median

from textsift.data import names
from textsift.data.table import FileOptions
from textsift.data.tags import Scheme

CONLLU_FIELDS = ("id", "tokens", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
DOCUMENT = "-DOCSTART-"
COMMENT = r"^#\s*[\w.]+( [\w.]+)?\s*=|^# [^\t]*$|^# \S"

_SUFFIXES = (".conll", ".conllu", ".iob", ".iob2", ".bio", ".bioes", ".bmes", ".ner", ".pos")
_MOST_COLUMNS, _LONGEST_USUAL_SENTENCE, _LONGEST_USUAL_TOKEN = 30, 200, 12
_ENOUGH_TO_REPEAT = 100


@dataclass(frozen=True)
class Form:
    separator: str
    columns: tuple[str, ...]
    token: int
    tag: int | None
    header: bool = False

    @property
    def universal(self) -> bool:
        return self.columns == CONLLU_FIELDS


UNIVERSAL = Form("\t", CONLLU_FIELDS, 1, 3)


def _sentences(sample: str) -> list[list[str]]:
    blocks = re.split(r"\n\s*\n", re.sub(r"\r\n?", "\n", sample))
    lines = ([line.rstrip(" \t") for line in block.split("\n")] for block in blocks)
    kept = (
        [line for line in block if line and not re.search(f"^{DOCUMENT}|{COMMENT}", line)]
        for block in lines
    )
    return [block for block in kept if block]


def _is_header(cells: list[str]) -> bool:
    """As opposed to a word such as "text" with a tag such as POS."""
    named = [
        any(names.is_named(cell, kind) for cell in cells)
        for kind in (names.TOKEN | names.TEXT, names.TAG)
    ]
    return all(named) and (len(cells) > 2 or cells[-1] != "POS" or cells[0].isupper())


def _roles(columns: list[tuple[str, ...]], header: list[str]) -> tuple[int, int | None]:
    """The tokens come first and the tags last, unless the cells show otherwise."""
    places = [at for at, cells in enumerate(columns) if at or not all(map(str.isdigit, cells))] or [
        0
    ]
    token, *others = places
    if others and len(set(columns[others[-1]])) > 2 * len(set(columns[token])):
        token, others = others[-1], places[:-1]
    token = next((at for at, name in enumerate(header) if names.is_named(name, names.TOKEN)), token)
    others = [at for at in places if at != token]
    entities = [at for at in others if Scheme.of(sorted(set(columns[at])))]
    return token, (entities or others)[-1] if others else None


def _look_like_tokens(cells: tuple[str, ...]) -> bool:
    repeat = len(cells) < _ENOUGH_TO_REPEAT or len(set(cells)) < 0.95 * len(cells)
    return repeat and median(map(len, cells)) <= _LONGEST_USUAL_TOKEN


def conll_form(sample: str, suffix: str, options: FileOptions) -> Form | None:
    """None if it is some other kind of text."""
    sentences = _sentences(sample)
    certain = suffix in _SUFFIXES or sample.startswith(DOCUMENT)
    lines = [line for sentence in sentences for line in sentence]
    if suffix == ".conllu" or (certain and not lines):
        return UNIVERSAL
    if not certain and (options.tagging is False or suffix == ".csv" or not lines):
        return None
    tabs = 2 * sum("\t" in line for line in lines) > len(lines)
    rows = [line.split("\t" if tabs else None) for line in lines]
    width = Counter(map(len, rows)).most_common(1)[0][0]
    numbered = 2 * sum(bool(re.match(r"[01]([-.]\d+)?\t", own[0])) for own in sentences) > len(
        sentences
    )
    if numbered and width == len(CONLLU_FIELDS):
        return UNIVERSAL
    has_header = (
        len(rows) > 1
        and len(rows[0]) == width
        and (_is_header(rows[0]) if options.header is None else options.header)
    )
    header, rows = (rows[0], rows[1:]) if has_header else ([], rows)
    fitting = [row for row in rows if len(row) == width]
    columns = list(zip(*fitting, strict=True))
    if not columns or not width:
        return None
    token, tag = _roles(columns, header)
    titles = header if len(set(header)) == width else [str(at + 1) for at in range(width)]
    form = Form("\t" if tabs else " ", tuple(titles), token, tag, bool(header))
    if certain:
        return form
    unspaced = sum(" " not in "".join(row) for row in fitting) >= 0.8 * len(rows)
    if (
        width > _MOST_COLUMNS
        or any(map(names.numbers_sentences, header))
        or not (unspaced and _look_like_tokens(columns[token]))
    ):
        return None
    in_sentences = len(sentences) > 1 and 1.5 < len(rows) / len(sentences) < _LONGEST_USUAL_SENTENCE
    if tag is None:
        return form if options.tagging and in_sentences else None
    tags = sorted(set(columns[tag]))
    entities = "O" in tags and Scheme.of(tags) is not None
    return form if in_sentences or entities or (options.tagging and not options.lines) else None
