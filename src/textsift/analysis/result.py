"""What every result has in common."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar


class Result(ABC):
    kind: ClassVar[str]
    """Names the view that shows it."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""

    def for_page(self) -> dict[str, Any]:
        """That, and what only a page shows."""
        return self.to_dict()
