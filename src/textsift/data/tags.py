"""Tags that mark entities, such as B-PER and I-PER."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textsift.arrays import Integers, Mask
from textsift.data.examples import Label

OUTSIDE, BEGIN, INSIDE, END, SINGLE = range(5)
_ROLES = {"B": BEGIN, "I": INSIDE, "M": INSIDE, "E": END, "L": END, "S": SINGLE, "U": SINGLE}
_TAG = re.compile(r"([BIMELSU])(?:[-_](.+))?", re.DOTALL)


@dataclass(frozen=True)
class Entities:
    starts: Integers
    ends: Integers
    """One past each entity's last token."""
    kinds: Integers


@dataclass(frozen=True)
class Scheme:
    """BIO, BIOES or a relative. Each array has an entry for each tag."""

    roles: Integers
    kinds: Integers
    """Places in `names`, or -1 outside an entity."""
    names: list[str]

    @classmethod
    def of(cls, tags: Sequence[Label]) -> "Scheme | None":
        """A few tags of another form, such as a mistyped O, count as outside."""
        marked = [match for tag in tags if (match := _TAG.fullmatch(str(tag)))]
        letters = {match[1] for match in marked}
        named = sum(bool(match[2]) for match in marked)
        others = len(tags) - len(marked) - ("O" in tags)
        if named:
            is_scheme = bool(letters & {"B", "I"}) and (
                not others or ("O" in tags and named > others)
            )
        else:
            is_scheme = not others and "B" in letters and bool(letters & {"I", "E"})
        return cls.reading(tags) if is_scheme else None

    @classmethod
    def reading(cls, tags: Sequence[Label]) -> "Scheme":
        """Takes any tag of another form as outside."""
        matches = [_TAG.fullmatch(str(tag)) for tag in tags]
        places: dict[str, int] = {}
        kinds = [
            places.setdefault(match[2] or "", len(places)) if match else -1 for match in matches
        ]
        roles = [_ROLES[match[1]] if match else OUTSIDE for match in matches]
        return cls(np.array(roles), np.array(kinds), list(places))

    @property
    def has_begin(self) -> bool:
        """Without B, as in the IO scheme, any order of tags is well formed."""
        return bool((self.roles == BEGIN).any())

    @property
    def has_end(self) -> bool:
        return bool((self.roles >= END).any())

    def entities(self, tags: Integers, first: Mask) -> Entities:
        """As conlleval and seqeval read them: a stray I starts one. `first` marks sentences."""
        roles, kinds = self.roles[tags], self.kinds[tags]
        goes_on = ~first & ((roles == INSIDE) | (roles == END))
        goes_on[1:] &= (kinds[1:] == kinds[:-1]) & (roles[:-1] < END)
        starts = np.flatnonzero((kinds >= 0) & ~goes_on)
        ends = np.flatnonzero((kinds >= 0) & ~np.append(goes_on[1:], False)[: len(tags)]) + 1
        return Entities(starts, ends, kinds[starts])


def well_formed(
    tags: Sequence[Label], numbers: Integers, first: Mask
) -> tuple[list[Label], Integers]:
    """Tags that mark the same entities, and each token's place among them. Some may be new."""
    scheme = Scheme.of(tags)
    if scheme is None or not scheme.has_begin:
        return list(tags), numbers
    found, roles = scheme.entities(numbers, first), np.full(len(numbers), INSIDE)
    if scheme.has_end:
        roles[found.ends - 1] = END
    roles[found.starts] = np.where(scheme.has_end & (found.ends - found.starts == 1), SINGLE, BEGIN)
    letters = dict(zip((BEGIN, INSIDE, END, SINGLE), "BIES", strict=True))
    letters |= {role: str(tag)[0] for role, tag in zip(scheme.roles.tolist(), tags, strict=True)}
    places = {tag: place for place, tag in enumerate(tags)}
    numbers = numbers.copy()
    for token in np.flatnonzero((scheme.kinds[numbers] >= 0) & (roles != scheme.roles[numbers])):
        mended = letters[int(roles[token])] + str(tags[numbers[token]])[1:]
        numbers[token] = places.setdefault(mended, len(places))
    return list(places), numbers
