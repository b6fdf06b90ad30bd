"""The optional dependencies."""

from importlib.util import find_spec

from textsift.errors import TextsiftError

_MODULES = {
    "cluster": ("distributed", "cryptography"),
    "neural": ("torch",),
    "pretrained": ("torch", "transformers"),
    "serve": ("fastapi", "uvicorn", "orjson", "prometheus_client"),
}


def is_installed(extra: str) -> bool:
    return all(find_spec(module) for module in _MODULES[extra])


def require(extra: str, what: str) -> None:
    if not is_installed(extra):
        raise TextsiftError(
            f"{what} needs the {extra} extra. Install it: pip install 'textsift[{extra}]', "
            f"or in a clone pip install '.[{extra}]'."
        )
