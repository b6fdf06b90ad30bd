"""The classification exports of labelling tools, as flat records."""

from collections.abc import Callable
from typing import Any

from textsift.data.names import LABEL_STUDIO_BOOKKEEPING
from textsift.errors import TextsiftError, listed

Record = dict[str, Any]

_DOCCANO_LABEL_KEYS = ("label", "labels", "cats")


def _chosen(annotation: Record) -> dict[str, list[str]]:
    """What one annotation chose, by the name of the question."""
    return {
        result.get("from_name", "label"): result["value"]["choices"]
        for result in annotation.get("result", [])
        if "choices" in result.get("value", {})
    }


def _label_studio(task: Record) -> Record:
    """The latest annotation counts, unless one is marked as the ground truth."""
    try:
        done = [item for item in task["annotations"] if not item.get("was_cancelled")]
        done.sort(key=lambda item: (bool(item.get("ground_truth")), item.get("updated_at") or ""))
        chosen = _chosen(done[-1]) if done else {}
        # Imported data may carry an older label under the name of the question.
        data = {
            f"data.{key}" if key in chosen else key: value for key, value in task["data"].items()
        }
        return {"id": task.get("id"), **data, **chosen}
    except (KeyError, TypeError, AttributeError):
        raise TextsiftError(
            f"A Label Studio task has an unknown shape, with the keys {listed(task)}. "
            "Export the project again as JSON."
        ) from None


def _label_studio_minimal(task: Record) -> Record:
    return {
        key: value["choices"] if isinstance(value, dict) and "choices" in value else value
        for key, value in task.items()
        if key not in LABEL_STUDIO_BOOKKEEPING
    }


def _doccano(example: Record) -> Record:
    """Doccano gives an empty list to a text that nobody has labelled yet."""
    return {
        key: None if key in _DOCCANO_LABEL_KEYS and value == [] else value
        for key, value in example.items()
    }


def export_format(first: Record) -> tuple[str | None, Callable[[Record], Record] | None]:
    """The tool that wrote a record, if one did, and what flattens its records."""
    if isinstance(first.get("data"), dict) and isinstance(first.get("annotations"), list):
        return "Label Studio", _label_studio
    if "annotation_id" in first and "annotator" in first:
        return "Label Studio", _label_studio_minimal
    if "Comments" in first and any(isinstance(first.get(key), list) for key in _DOCCANO_LABEL_KEYS):
        return "Doccano", _doccano
    return None, None
