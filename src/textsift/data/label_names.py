"""When two names or labels are the same one."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from textsift.arrays import Integers
from textsift.data.examples import Label


def plain(name: object) -> str:
    """What is left of a name or label when case, width and surrounding space are ignored."""
    return unicodedata.normalize("NFKC", str(name)).strip().casefold()


def likeness(label: object) -> str:
    """The same for 1, "1" and "1.0" too, since a file keeps no types."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", plain(label))


def places_among(known: Sequence[Label], labels: Sequence[Label]) -> tuple[Integers, list[Label]]:
    """Where each label stands among the known ones and then the unseen ones, and those."""
    exact = {str(label): place for place, label in enumerate(known)}
    alike = {likeness(label): place for place, label in enumerate(known)}
    for truth, digit in (("true", "1"), ("false", "0")):
        place = alike.get(truth, alike.get(digit))
        if len(known) == 2 and place is not None:
            alike = {truth: place, digit: place, **alike}
    places: list[int] = []
    unseen: list[Label] = []
    for label in labels:
        place = exact.get(str(label), alike.get(likeness(label)))
        if place is None:
            place = len(known) + len(unseen)
            unseen.append(label)
        places.append(place)
    return np.array(places, np.intp), unseen
