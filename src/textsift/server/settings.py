"""What a server's processes share."""

from dataclasses import dataclass

TOKEN_VARIABLE, SETTINGS_VARIABLE = "TEXTSIFT_TOKEN", "TEXTSIFT_SERVER"


@dataclass(frozen=True)
class Limits:
    body: int = 10_000_000
    batch: int = 1000
