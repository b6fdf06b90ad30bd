"""What a request may hold, and what the answers do."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Cell = str | bool | int | float | list[str] | None

_ONE_INPUT: list[Any] = [
    {"required": [name], "properties": {name: {"type": "array"}}} for name in ("texts", "rows")
]


class Rows(BaseModel):
    """Either `texts` or `rows`."""

    model_config = ConfigDict(
        extra="forbid", strict=True, allow_inf_nan=False, json_schema_extra={"oneOf": _ONE_INPUT}
    )

    texts: list[str] | list[list[str]] | None = Field(
        default=None, description="For a tagger, also lists of tokens"
    )
    rows: list[dict[str, Cell]] | None = Field(
        default=None, description="For a model with several inputs"
    )

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        if (self.texts is None) == (self.rows is None):
            raise ValueError('give either "texts" or "rows"')
        return self

    @property
    def given(self) -> list[Any]:
        return self.texts or self.rows or []


class PredictRequest(Rows):
    probabilities: bool = Field(default=False, description="Add p_LABEL for each label")
    top: int | None = Field(default=None, ge=1, le=10_000, description="Add the runners-up")
    threshold: dict[str, float] = Field(default_factory=dict, description="By label")


class ExplainRequest(Rows):
    label: str | bool | int | None = Field(
        default=None, description="Explain this one, not the prediction"
    )
    token: str | int | None = Field(
        default=None, description="For a tagger: a word, or its place from 1"
    )


class Answers(BaseModel):
    results: list[dict[str, Any]]


class Problem(BaseModel):
    detail: str
