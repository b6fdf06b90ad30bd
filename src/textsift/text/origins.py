"""Where the tokens of a cleaned text were in the text as it was typed."""

from itertools import pairwise

import numpy as np

from textsift.arrays import Integers
from textsift.text.cleaning import Cleaning
from textsift.text.texts import Texts
from textsift.text.tracing import Tokens, locate_tokens


def _spans_before_cleaning(
    text: str, cleaning: Cleaning, keys: list[int], punctuation: bool
) -> Integers:
    """Each run of tokens with no space in it is cleaned alone, and its results are matched up."""
    text = cleaning.without_markup(text)
    raw = locate_tokens(Texts.from_strings([text])).spans.tolist()
    opens = [at for at, (start, _) in enumerate(raw) if not at or raw[at - 1][1] < start]
    runs = [raw[first:last] for first, last in pairwise([*opens, len(raw)])]
    cleaned = cleaning.apply(Texts.from_strings([text[run[0][0] : run[-1][1]] for run in runs]))
    parts, candidates = locate_tokens(cleaned, punctuation), []
    for run, string, (first, last) in zip(
        runs, cleaned.strings(), pairwise(parts.bounds.tolist()), strict=True
    ):
        unused = iter(run)
        for (start, end), key in zip(
            parts.spans[first:last].tolist(), parts.keys[first:last].tolist(), strict=True
        ):
            begins = string[start:end][:3]
            alike = (
                span
                for span in unused
                if text[span[0] : span[1]].casefold().startswith(begins.casefold())
            )
            candidates.append((key, next(alike, [run[0][0], run[-1][1]])))
    spans, at = [], 0
    for key in keys:
        at = next(
            (
                place
                for place in range(at, min(at + 50, len(candidates)))
                if candidates[place][0] == key
            ),
            at,
        )
        spans.append(candidates[min(at, len(candidates) - 1)][1] if candidates else [0, len(text)])
        at += 1
    return np.array(spans, np.int64).reshape(-1, 2)


def original_tokens(texts: Texts, cleaning: Cleaning, punctuation: bool) -> Tokens:
    """The tokens that a model sees, at their places in `texts`."""
    tokens = locate_tokens(cleaning.apply(texts), punctuation)
    if cleaning:
        for text, (first, last) in zip(
            texts.strings(), pairwise(tokens.bounds.tolist()), strict=True
        ):
            tokens.spans[first:last] = _spans_before_cleaning(
                text, cleaning, tokens.keys[first:last].tolist(), punctuation
            )
    return tokens
