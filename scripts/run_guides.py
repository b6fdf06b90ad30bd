"""Run the guides' own commands, and check that they print what the guides show.

python scripts/run_guides.py DATA_FOLDER [GUIDE ...] [--update]

Each guide runs in an empty folder, where `data` leads to DATA_FOLDER. Its `python` blocks are run,
and so is each line of its `console` blocks that starts with `$`. The lines under one must start
lines of its output, in that order, with the same words and nearly the same figures. A picture whose
title is "PAGE.html: Heading" is that section of that page. --update redraws the pictures, and
rewrites the figures in the blocks, but not those in the prose.
"""

import argparse
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

GUIDES = Path(__file__).parents[1] / "docs/guides"

_BLOCK = re.compile(r"^```(console|python)\n(.*?)^```", re.M | re.S)
_STEP = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M)
_PICTURE = re.compile(r'!\[[^]]*]\((\S+) "(\S+\.html): ([^"]+)"\)')
_FIGURE = re.compile(r"[-+]?\d[\d,]*(?:\.\d+)?(?:e-\d+)?")
_SHARE, _AMOUNT = 0.02, 0.01
"""How far a figure may move, as a network's do on another processor."""
_SECTION = """heading => {
  const parts = [heading];
  for (let next = heading; (next = next.nextElementSibling) && next.tagName != "H2"; )
    parts.push(next);
  for (const part of [...heading.parentElement.children])
    if (!parts.includes(part) && part.tagName != "STYLE") part.remove();
  document.querySelectorAll("details").forEach((fold, number) => (fold.open = !number));
}"""


class DriftError(Exception):
    pass


def _output(command: list[str], folder: Path) -> list[str]:
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    settings = os.environ | {"PATH": path, "COLUMNS": "100"}
    ended = subprocess.run(command, cwd=folder, env=settings, capture_output=True, text=True)
    if ended.returncode:
        raise DriftError(f"{command[-1]}\nfailed:\n{ended.stderr}")
    return (ended.stderr + ended.stdout).splitlines()


def _begins(printed: str, shown: str, any_figures: bool) -> bool:
    words, its_words = (_FIGURE.sub("0", line).split() for line in (shown, printed))
    figures = (
        [float(own.replace(",", "")) for own in _FIGURE.findall(line)] for line in (shown, printed)
    )
    return its_words[: len(words)] == words and (
        any_figures
        or all(
            math.isclose(one, other, rel_tol=_SHARE, abs_tol=_AMOUNT)
            for one, other in zip(*figures, strict=False)
        )
    )


def _found(shown: list[str], printed: list[str], any_figures: bool) -> Iterator[str]:
    """Each shown line, as it is now printed."""
    rest = iter(printed)
    for line in filter(None, shown):
        match = next((own for own in rest if _begins(own, line, any_figures)), None)
        if match is None:
            raise DriftError("\n".join([f"The line\n{line}\nis not in:", *printed]))
        yield re.match(rf"(\s*\S+){{{len(line.split())}}}", match)[0]


def _draw(page_file: Path, heading: str, picture: Path) -> None:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 860, "height": 600})
        page.goto(page_file.as_uri())
        page.get_by_role("heading", name=heading, exact=True).first.evaluate(_SECTION)
        page.locator(".textsift").screenshot(path=picture)


def follow(guide: Path, data: Path, folder: Path, update: bool) -> None:
    def step(match: re.Match[str]) -> str:
        print(f"$ {match[1]}", flush=True)
        printed = _output(["bash", "-o", "pipefail", "-c", match[1]], folder)
        return "\n".join([f"$ {match[1]}", *_found(match[2].splitlines(), printed, update), ""])

    def block(match: re.Match[str]) -> str:
        if match[1] == "console":
            return f"```console\n{_STEP.sub(step, match[2])}```"
        _output([sys.executable, "-c", match[2]], folder)
        return match[0]

    (folder / "data").symlink_to(data)
    text = _BLOCK.sub(block, guide.read_text())
    for picture, page, heading in _PICTURE.findall(text):
        if f"<h2>{heading}</h2>" not in (folder / page).read_text():
            raise DriftError(f"{page} has no section {heading!r}.")
        if update:
            _draw(folder / page, heading, guide.parent / picture)
    if update:
        guide.write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("guides", nargs="*", type=Path, default=sorted(GUIDES.glob("*.md")))
    parser.add_argument("--update", action="store_true")
    arguments = parser.parse_args()
    for guide in arguments.guides:
        with tempfile.TemporaryDirectory() as folder:
            try:
                follow(guide, arguments.data.resolve(), Path(folder), arguments.update)
            except DriftError as error:
                sys.exit(f"{guide}: {error}")
        print(f"{guide.name} holds.\n")


if __name__ == "__main__":
    main()
