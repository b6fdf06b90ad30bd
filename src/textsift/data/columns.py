"""Tells which columns hold the text, the labels and the ids."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase

import polars as pl

from textsift.data import names, values
from textsift.data.frames import joined_text
from textsift.data.label_names import plain
from textsift.data.lists import holds_lists
from textsift.data.table import Table
from textsift.errors import TextsiftError, listed, notify, quoted

_SAMPLE_ROWS = 5000
_CLEARLY_LONGER = 2.0
_FILLED_SHARE = 0.03
_FEWEST_WORDS = 3
_WORD = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{1,2}|[^\s\p{L}]*\p{L}\S*"
_DATE = r"^\s*(\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4})"


class NoLabelsError(TextsiftError):
    """No column could hold them, as opposed to several."""


def _sample(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.sample(_SAMPLE_ROWS, seed=0) if len(frame) > _SAMPLE_ROWS else frame


def select(table: Table, patterns: Sequence[str], option: str) -> list[str]:
    """The named columns. A name that no column has may be a pattern, such as Q5_*."""
    chosen: list[str] = []
    for pattern in patterns:
        matches = [name for name in table.columns if fnmatchcase(plain(name), plain(pattern))]
        chosen += (
            matches if matches and not table.find(pattern) else [table.require(pattern, option)]
        )
    return list(dict.fromkeys(chosen))


def find_text(table: Table, frame: pl.DataFrame, taken: Collection[str]) -> list[str]:
    """A column called "text", or else the one with clearly the most words."""
    free = [
        name
        for name, kind in frame.schema.items()
        if name not in taken
        and name not in table.json_columns
        and kind in (pl.String, pl.Categorical)
    ]
    if exact := [name for name in free if plain(name) == "text" or len(table.columns) == 1]:
        return exact[:1]
    sample, words = _sample(frame), {}
    for name in free:
        column = sample[name].cast(pl.String).fill_null("").str.head(2000)
        named = names.is_named(name, names.TEXT)
        if not named and names.is_named(name, names.LABEL | names.ID):
            continue
        # Texts differ from row to row, unlike long class names or film titles.
        variety = min(2 * column.n_unique() / max(int((column != "").sum()), 1), 1)
        count = int(column.str.count_matches(_WORD).sum()) * variety
        if count:
            words[name] = count * (_CLEARLY_LONGER if named else 1)
    ranked = sorted(words, key=words.__getitem__, reverse=True)
    close = [name for name in ranked if words[name] * _CLEARLY_LONGER > words[ranked[0]]]
    if len(close) == 1:
        return close
    if close:
        raise TextsiftError(
            f"{table.name} has several columns that could be the text: {listed(close)}. "
            "Choose with --text, and repeat it to use several together."
        )
    besides = f" besides {listed(taken)}, which another option names" if taken else ""
    raise TextsiftError(
        f"{table.name} has no column that looks like text{besides}. "
        f"Give --text one of {listed(table.columns)}."
    )


def find_text_beside_features(
    table: Table, frame: pl.DataFrame, taken: Collection[str]
) -> list[str]:
    """Text is optional here, so a column counts only if it is named as text or holds sentences."""
    sample = _sample(frame)

    def is_prose(name: str) -> bool:
        if frame.schema[name] != pl.String or name in table.json_columns:
            return False
        words = sample[name].str.head(2000).str.count_matches(_WORD)
        least = 0 if names.is_named(name, names.TEXT) else _FEWEST_WORDS
        return bool((words.filter(words > 0).to_numpy() > least).sum() * 2 > (words > 0).sum())

    others = [name for name in frame.columns if name in taken or not is_prose(name)]
    if len(others) == frame.width:
        return []
    found = find_text(table, frame, others)
    notify(f"Reading text from {listed(found)} too. To leave it out, give --text none.")
    return found


def _could_be_label(column: pl.Series) -> bool:
    rows, column = len(column), column.drop_nulls()
    named = names.is_named(column.name, names.LABEL)
    if len(column) < _FILLED_SHARE * rows and not named:
        return False
    if column.dtype == pl.List:
        return column.list.len().sum() > 0 and not column.dtype.inner.is_nested()  # type: ignore[attr-defined]
    distinct = column.n_unique()
    if distinct < 2 or (column.dtype == pl.String and column.str.contains(_DATE).all()):
        return False
    if named or distinct <= max(0.7 * len(column), 2):
        return True
    return _has_fractions(column) or (column.dtype == pl.String and bool(holds_lists(column)))


def _has_fractions(column: pl.Series) -> bool:
    return values.is_numeric(column) and (values.numbers(column).drop_nans() % 1 > 0).any()


def _is_flag(column: pl.Series) -> bool:
    flags = values.flags(column)
    if flags is None or (
        names.is_exactly(column.name, names.THE_LABEL) and not names.stem(column.name)
    ):
        return False
    return bool((flags != values.BLANK).any())


def _candidates(columns: list[pl.Series]) -> list[list[str]]:
    """Sets of columns that could hold the labels between them."""
    flags = {column.name for column in columns if _is_flag(column)}
    stems = Counter(map(names.stem, flags))
    groups: dict[tuple[str, str], list[pl.Series]] = defaultdict(list)
    numbered = {names.stem(column.name) for column in columns if column.name[-1:].isdigit()}
    for column in columns:
        name, stem = column.name, names.stem(column.name)
        if plain(name) in numbered:  # Code, before Code 2.
            stem = plain(name)
        if name in flags or (stems[stem] > 1 and stem and column.is_null().all()):
            groups["flags", stem if stems[stem] > 1 else ""].append(column)
        elif (
            stem in numbered - {""}
            and (name[-1].isdigit() or stem == plain(name))
            and column.dtype != pl.List
            and not _has_fractions(column)
        ):
            groups["codes", stem].append(column)
        else:
            groups["alone", name].append(column)
    return [
        [column.name for column in group]
        for (kind, _), group in groups.items()
        if any(map(_could_be_label, group)) or (kind == "flags" and len(group) > 1)
    ]


def _describe(group: list[str]) -> str:
    return quoted(group[0]) if len(group) == 1 else f"the set {listed(group, most=3)}"


def find_labels(
    table: Table, frame: pl.DataFrame, text: Sequence[str], taken: Collection[str]
) -> list[str]:
    """A column called "label" or the like, or else the only plausible column or set of them."""
    free = [
        name
        for name, kind in frame.schema.items()
        if name not in {*text, *taken, *table.json_columns}
        if kind not in (pl.Struct, pl.Binary, pl.Object) and not kind.is_temporal()
    ]
    certain = [name for name in free if names.is_exactly(name, names.THE_LABEL)]
    if len(certain) == 1:
        return certain
    free = [name for name in free if not names.is_named(name, names.ID)]
    if "annotation_id" in frame.columns:
        free = [name for name in free if name not in names.LABEL_STUDIO_BOOKKEEPING]
    rows = _sample(frame)
    has_text = joined_text(rows, text).str.contains(r"\S")
    rows = rows.filter(has_text) if has_text.any() else rows
    sample = {name: values.cleaned(rows[name]) for name in free}
    groups = _candidates(list(sample.values()))
    # A column that only repeats its values, such as the author, is no rival to a well-named one.
    named = [group for group in groups if names.is_named(group[0], names.LABEL - names.VAGUE)]
    rivals = [
        group
        for group in groups
        if len(group) > 1 or names.is_named(group[0], names.LABEL) or _is_flag(sample[group[0]])
    ]
    if named == rivals and len(named) == 1:
        return named[0]
    if len(groups) == 1 or len(free) == 1:
        return groups[0] if groups else free
    if groups:
        raise TextsiftError(
            f"{table.name} has several columns that could be the label: "
            f"{'; '.join(map(_describe, groups))}. Choose with --label, and repeat it or give a "
            "pattern such as 'Q5_*' for a set."
        )
    hint = (
        " If these are really several columns, give --separator." if len(table.columns) == 1 else ""
    )
    raise NoLabelsError(
        f"{table.name} has no column that looks like a label among {listed(table.columns)}. "
        f"Name it with --label.{hint}"
    )


def find_id(frame: pl.DataFrame, taken: Collection[str]) -> str | None:
    """The column that is named as an id and has no repeats."""
    named = [name for name in frame.columns if name not in taken and names.is_named(name, names.ID)]
    named.sort(key=lambda name: plain(name) != "id")
    unique = (name for name in named if frame[name].n_unique() == len(frame) or plain(name) == "id")
    return next(unique, None)
