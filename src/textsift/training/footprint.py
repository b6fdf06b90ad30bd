"""How much memory training takes, and how a bound on it is shared out."""

from dataclasses import dataclass

from textsift.errors import TextsiftError, quoted
from textsift.runtime.memory import physical_bytes
from textsift.training.settings import DEFAULT_FOLDS, bytes_in

_USUAL, _LEAST = 2_000_000_000, 800_000_000
_SHARE_OF_MACHINE = 0.7
_PROGRAM = 550_000_000
"""What the libraries and the compiled kernels take."""
_PER_BYTE, _PER_ANSWER, _PER_WEIGHT = 30, 36, 20
"""For training in memory: each byte of the table, each row's output, and each weight."""
_BYTES_PER_FEATURE, _MOST_WEIGHTS = 12, 1 << 27
_LARGEST_SAMPLE = 24_000_000
_PER_KEY, _PER_STREAMED_WEIGHT, _PER_MERGED_WEIGHT = 110, 36, 60
_MOST_HELD_OUT = 1 << 24


def affordable_folds(rows: int, outputs: int) -> int:
    """How many of the default folds to fit. With the final model they fill 8, 4 or 2 lanes."""
    most = DEFAULT_FOLDS * _MOST_HELD_OUT // (rows * outputs)
    return DEFAULT_FOLDS if most >= DEFAULT_FOLDS else 3 if most >= 3 else 1


@dataclass(frozen=True)
class Budget:
    """All the sizes are in bytes, of a table as `size_of` counts them."""

    total: int

    @classmethod
    def of_machine(cls) -> "Budget":
        return cls(max(int(_SHARE_OF_MACHINE * physical_bytes()), _LEAST))

    @classmethod
    def given(cls, memory: int | str | None) -> "Budget":
        if memory is None:
            return cls(min(_USUAL, cls.of_machine().total))
        if (total := bytes_in(memory, "--memory")) < _LEAST:
            raise TextsiftError(
                f"--memory cannot be {quoted(memory)}: the program alone takes up to "
                f"{_PROGRAM / 1e6:.0f} MB. Give at least {_LEAST / 1e6:.0f}MB."
            )
        return cls(total)

    def __str__(self) -> str:
        return f"{self.total / 1e9:.3g} GB"

    @property
    def _room(self) -> int:
        return self.total - _PROGRAM

    @property
    def largest_table(self) -> int:
        return self._room // _PER_BYTE

    def share_that_fits(self, size: int, rows: int, outputs: int) -> float:
        """Of a table, for training in memory. It is 1 or more if all of it fits."""
        weights = min(size // _BYTES_PER_FEATURE * outputs, _MOST_WEIGHTS)
        answers = rows * outputs * affordable_folds(rows, outputs) / DEFAULT_FOLDS
        return self._room / (size * _PER_BYTE + answers * _PER_ANSWER + weights * _PER_WEIGHT)

    def sample_share(self, size: int, rows: int, outputs: int) -> float:
        """Half of the room is for the sample's rows, and half for the weights fitted to it."""
        fitting = self._room / 2 / (size * _PER_BYTE + rows * outputs * _PER_ANSWER)
        return min(fitting, _LARGEST_SAMPLE / size, 1.0)

    def most_features(self, outputs: int, copies: int) -> int:
        each = _PER_STREAMED_WEIGHT if copies == 1 else _PER_MERGED_WEIGHT
        return int(0.6 * self._room) // (_PER_KEY + each * outputs)

    @property
    def bucket(self) -> int:
        """The rows that are read, or shuffled, at a time."""
        return min(self._room // 48, 1 << 27)

    @property
    def step(self) -> int:
        return min(self.bucket // 4, 1 << 23)

    @property
    def sightings(self) -> int:
        return min(self._room // 16, 1 << 30)

    @property
    def readers(self) -> int:
        """How many files may be read at once."""
        return max(self._room // (300_000_000 + 6 * self.bucket), 1)
