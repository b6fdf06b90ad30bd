"""A weighted sum of other scorers."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar

from textsift.arrays import Array, prefixed
from textsift.data.examples import Inputs
from textsift.learners.protocol import Scorer
from textsift.runtime.workers import Workers
from textsift.tasks.base import Scores


@dataclass(frozen=True)
class BlendScorer(Scorer):
    kind: ClassVar[str] = "blend"

    members: list[Scorer]
    weights: list[float]

    def __post_init__(self) -> None:
        alike = len({member.outputs for member in self.members}) == 1
        if not (
            alike
            and len(self.weights) == len(self.members)
            and all(0 <= share <= 1 for share in self.weights)
        ):
            raise ValueError("its members do not match")

    @property
    def outputs(self) -> int:
        return self.members[0].outputs

    @property
    def vocabulary(self) -> list[str]:
        return sorted({name for member in self.members for name in member.vocabulary})

    def tokenize(self, text: str) -> list[str]:
        return self.members[0].tokenize(text)

    @contextmanager
    def threads(self, workers: Workers) -> Iterator[Workers]:
        with ExitStack() as stack:
            given = [stack.enter_context(member.threads(workers)) for member in self.members]
            yield next((own for own in given if own is not workers), workers)

    def score(self, inputs: Inputs) -> Scores:
        return Scores.mean([member.score(inputs) for member in self.members], self.weights)

    def common_words(self) -> list[str]:
        return max((member.common_words() for member in self.members), key=len)

    def layers(self) -> list[dict[str, Any]]:
        members = enumerate(self.members, 1)
        return [
            {**layer, "name": f"{number}: {layer['name']}"}
            for number, member in members
            for layer in member.layers()
        ]

    def to_parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        members, arrays = [], dict[str, Array]()
        for number, member in enumerate(self.members):
            settings, own = member.to_parts()
            members.append({"kind": member.kind, **settings})
            arrays |= prefixed(f"{number}.", own)
        return {"members": members, "weights": self.weights}, arrays
