"""A dataset whose rows are sentences, with a tag for each token."""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from textsift import limits
from textsift.arrays import Integers, Mask, bounds_of
from textsift.data import names, sentences, spans, values
from textsift.data.dataset import Dataset, Roles
from textsift.data.examples import Inputs, Label, Layout
from textsift.data.frames import list_series
from textsift.data.label_names import plain
from textsift.data.labels import Labelled
from textsift.data.table import Table
from textsift.data.tags import Scheme, well_formed
from textsift.errors import TextsiftError, counted, listed, notify, quoted
from textsift.text.splitting import Splitting

_PUNCTUATED = r"[-'’_&:./#@]"


def holds_sentences(table: Table, frame: pl.DataFrame, roles: Roles) -> bool:
    """Whether the data is for tagging, going by its columns."""
    if table.tokens and roles.task not in (None, "tagging"):
        raise TextsiftError(
            f"{table.name} has a token on each line, so its task is tagging, not {roles.task}."
        )
    if table.tokens or roles.task is not None:
        return roles.task in (None, "tagging")
    if not _has_tags(table, frame, roles):
        return False
    whole = [
        name
        for name in frame.columns
        if names.is_exactly(name, names.THE_LABEL) and frame[name].null_count() < len(frame)
    ]
    whole = [
        name
        for name in whole
        if not (
            frame[name].dtype.is_nested()
            or name in table.json_columns
            or sentences.is_listed(table, frame[name])
        )
    ]
    if roles.label or roles.text or not whole:
        return True
    if spans.find_spans(table, frame) or any(
        names.is_named(name, names.TAG) for name in frame.columns if name not in whole
    ):
        raise TextsiftError(
            f"{table.name} has a label for each text in {quoted(whole[0])}, and also tags. Choose "
            "with --label."
        )
    return False


def _has_tags(table: Table, frame: pl.DataFrame, roles: Roles) -> bool:
    labels = table.find_all(roles.label)
    if spans.holds_spans(table, frame[labels[0]]) if labels else spans.find_spans(table, frame):
        return True
    if roles.text:
        texts = table.find_all(roles.text)
        return bool(texts) and sentences.is_listed(table, frame[texts[0]])  # type: ignore[index]
    tokens = sentences.find_tokens(table, frame)
    if tokens is None:
        return False
    others = labels or [name for name in frame.columns if name != tokens]
    lists = [name for name in others if sentences.is_listed(table, frame[name])]
    if not lists:
        return False
    # A list of tokens may also lie beside a text and its several labels.
    sample = frame.head(100)
    lengths = [sentences.as_lists(table, sample[name]).list.len() for name in (tokens, *lists)]
    alike = any((lengths[0] == other).sum() * 2 > len(sample) for other in lengths[1:])
    return alike or frame.width == 2


class TaggedDataset(Dataset):
    _row = "sentence"

    def _settle(self) -> Layout:
        table, frame, roles = self.table, self._frame, self.roles
        if len(roles.text) > 1 or len(roles.label) > 1 or roles.feature or roles.category:
            raise TextsiftError("Tagging takes one --text, one --label, and no --feature.")
        text, label = (
            table.require(given[0], option) if given else None
            for given, option in ((roles.text, "--text"), (roles.label, "--label"))
        )
        label = label or spans.find_spans(table, frame)
        self._spans: dict[str, int] | None = None
        if label and (spans.holds_spans(table, frame[label]) or self._has_no_spans(label)):
            text = text or table.require("text", "--text")
            aligned = spans.align(
                table,
                frame,
                text,
                label,
                (self._trained and self._trained.splitting) or Splitting(),
            )
            aligned.notify()
            self._spans = aligned.counts
            self._tokens = list_series(text, aligned.tokens)
            self._tags = list_series(label, aligned.tags)
        else:
            text = text or sentences.find_tokens(table, frame) or self._named_as_tokens()
            label = label or sentences.find_tags(table, frame, text, list(self._special.values()))
            self._tokens, self._tags = (
                sentences.as_lists(table, frame[name]) for name in (text, label)
            )
        if text == label:
            raise TextsiftError(f"The column {quoted(text)} cannot be both --text and --label.")
        self._check_lengths()
        identifier = self._special.get("--id") or table.find("id")
        return Layout((text,), (label,), identifier, None, splitting=self._learned_splitting())

    def _has_no_spans(self, label: str) -> bool:
        """As in a test file whose texts have no entities."""
        texts, column = self.table.find("text"), self._frame[label]
        raw = texts is not None and self._frame[texts].dtype == pl.String
        return raw and (
            column.is_null().all() or (column.dtype == pl.List and not column.list.len().sum())
        )

    def _named_as_tokens(self) -> str:
        for name in sentences.TOKEN_NAMES:
            if column := self.table.find(name):
                return column
        raise TextsiftError(
            f"{self.table.name} has no column of tokens among {listed(self.table.columns)}. "
            "Name it with --text."
        )

    def _check_lengths(self) -> None:
        tokens, tags = (column.list.len().fill_null(0) for column in (self._tokens, self._tags))
        gaps = self._tags.list.drop_nulls().list.len().fill_null(0)
        if (wrong := (tags > 0) & ((tokens != tags) | (tokens != gaps))).any():
            row = wrong.arg_true()[0]
            found = tags[row] if tags[row] != tokens[row] else gaps[row]
            raise TextsiftError(
                f"{self.table.name}, {self.table.place(row)}: the sentence has "
                f"{counted(tokens[row], 'token')} but {counted(found, 'tag')}. Give one "
                "for each token."
            )

    def _learned_splitting(self) -> Splitting:
        if self._trained or (self._spans is not None and "tokens" not in self._frame.columns):
            return Splitting()
        tokens = sentences.flattened(self._tokens).cast(pl.String).alias("token")
        counts = tokens.filter(tokens.str.contains(_PUNCTUATED)).value_counts()
        return Splitting.like(dict(counts.iter_rows()), len(tokens))

    @cached_property
    def _has_tags(self) -> Mask:
        """CoNLL-U writes _ for what is not given, though for `feats` that is also a tag."""
        given = self._tags.list.len().fill_null(0) > 0
        if self.table.found.get("format") == "CoNLL-U":
            filled = self._tags.list.eval(pl.element() != "_").list.any()
            given = filled if self.layout.label != ("feats",) or not filled.any() else given
        return given.to_numpy()

    def _conditions(self) -> dict[str, Mask]:
        has_text = self._tokens.list.len().fill_null(0) > 0
        return {"no text": has_text.to_numpy(), "no label": self._has_tags}

    @cached_property
    def _inputs(self) -> Inputs:
        return sentences.token_inputs(self._tokens.filter(self._usable[0]))

    def _without_unwanted(self, tags: list[Label]) -> list[Label]:
        """An entity of a kind that is left out becomes O."""
        keep, drop = self.roles.keep_label, self.roles.drop_label
        scheme = Scheme.of(tags)
        if not (keep or drop) or (scheme is None and self._trained):
            return tags
        if scheme is None:
            raise TextsiftError(
                "Every token needs a tag, so only kinds of entity can be kept or dropped."
            )
        known = set(map(plain, scheme.names))
        unknown = [name for name in (*keep, *drop) if plain(name) not in known]
        if unknown and not self._trained:
            raise TextsiftError(
                f"There is no entity {listed(unknown)}. There are {listed(scheme.names)}."
            )
        wanted = (set(map(plain, keep)) or known) - set(map(plain, drop))
        kinds = zip(tags, scheme.kinds, strict=True)
        return [
            tag if kind >= 0 and plain(scheme.names[kind]) in wanted else "O" for tag, kind in kinds
        ]

    @cached_property
    def _kept(self) -> Labelled:
        lists = self._tags.filter(self._usable[0])
        tags, numbers = values.encode(sentences.flattened(lists))
        if len(tags) > limits.LABELS:
            raise TextsiftError(
                f"The column {quoted(lists.name)} has {len(tags):,} different tags, over the limit "
                f"of {limits.LABELS:,}. Check --label."
            )
        first = np.zeros(len(numbers), np.bool_)
        first[bounds_of(lists.list.len().to_numpy())[:-1]] = True
        tags, mended = well_formed(tags, numbers, first)
        if changed := int(np.count_nonzero(mended != numbers)):
            notify(
                f"{self.table.name}: rewrote {counted(changed, 'tag')}, such as an I with no B "
                "before it, so that they are well formed. The entities are the same."
            )
        tags, answers = _sorted(self._without_unwanted(tags), mended)
        return Labelled("tagging", tuple(tags), answers, np.ones(len(answers), np.bool_))

    def description(self) -> dict[str, Any]:
        found = {**super().description(), "tokens": len(self._kept.answers)}
        return found if self._spans is None else found | {"spans": self._spans}


def _sorted(tags: list[Any], numbers: Integers) -> tuple[list[Label], Integers]:
    """Those that are used, each once."""
    used = sorted({tags[number] for number in np.flatnonzero(np.bincount(numbers))})
    places = {tag: place for place, tag in enumerate(used)}
    return used, np.array([places.get(tag, -1) for tag in tags])[numbers]
