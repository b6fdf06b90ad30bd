"""A folder, or a zip or tar archive of one, read in place."""

import io
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path, PurePosixPath

import polars as pl

from textsift import limits
from textsift.data.formats.decoding import codec_named, detect_encoding
from textsift.data.frames import text_series
from textsift.data.sources import TABLE_SUFFIXES, Source, check_expansion, suffix_of
from textsift.data.table import Table
from textsift.errors import TextsiftError, counted, listed, notify

Member = tuple[str, ...]
Members = Mapping[Member, Callable[[], bytes]]
"""Each file's path, in parts, and what reads it."""

_SPLIT = re.compile(r"(.*[-_ .])?(train|test|dev|val|valid|validation)(ing)?([-_ .]?set)?", re.I)
_UNLABELLED = {"unsup", "unlabeled", "unlabelled"}
_BATCH_FILES = 4096
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, RuntimeError)


def _is_clutter(part: str) -> bool:
    return part.startswith((".", "~$")) or part.lower() in ("__macosx", "thumbs.db", "desktop.ini")


def _folder_files(root: Path) -> Iterator[tuple[str, Callable[[], bytes]]]:
    def fail(error: OSError) -> None:
        raise error

    visited = set()
    for folder, subfolders, files in os.walk(root, onerror=fail, followlinks=True):
        visited.add(os.path.realpath(folder))
        subfolders[:] = [
            name
            for name in subfolders
            if not _is_clutter(name) and os.path.realpath(os.path.join(folder, name)) not in visited
        ]
        prefix = Path(folder).relative_to(root).as_posix()
        for name in files:
            if os.path.isfile(path := os.path.join(folder, name)):
                yield f"{prefix}/{name}", partial(_read_file, path)


def _read_file(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()


def open_zip(source: Source) -> zipfile.ZipFile:
    with source.open() as file:
        content = file.read()
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
    except zipfile.BadZipFile:
        raise TextsiftError(
            f"{source.name} is damaged or cut short. Fetch or save it again."
        ) from None
    check_expansion(source.name, sum(item.file_size for item in archive.infolist()), len(content))
    return archive


def _tar_files(source: Source) -> Iterator[tuple[str, Callable[[], bytes]]]:
    """A compressed tar can only be read in its own order, so its files are held in memory."""
    with source.open() as file, tarfile.open(fileobj=file, mode="r|") as archive:
        for item in archive:
            if item.isfile() and not item.issparse() and (content := archive.extractfile(item)):
                yield item.name, partial(bytes, content.read())


def _guarded(name: str, read: Callable[[], bytes]) -> bytes:
    try:
        return read()
    except _DAMAGE as error:
        raise TextsiftError(f"{name} cannot be unpacked: {error}") from None


def list_members(source: Source, archive: zipfile.ZipFile | None = None) -> Members:
    """The files of a zip `archive`, a folder or a tar, under the part of it that was asked for."""
    files: list[tuple[str, Callable[[], bytes]]]
    if archive is not None:
        files = [
            (item.filename, partial(_guarded, source.name, partial(archive.read, item)))
            for item in archive.infolist()
            if not item.is_dir()
        ]
    elif source.path is not None and source.path.is_dir():
        files = list(_folder_files(source.path))
    else:
        try:
            files = list(_tar_files(source))
        except _DAMAGE as error:
            raise TextsiftError(f"{source.name} is damaged or cut short: {error}.") from None
    members, inside = {}, source.inside.parts
    for name, read in files:
        parts = tuple(part for part in name.replace("\\", "/").split("/") if part not in ("", "."))
        if parts[: len(inside)] == inside and not any(map(_is_clutter, parts)):
            members[parts] = read
    if not members:
        raise TextsiftError(f"There are no files in {source.name}. Check the path.")
    return dict(sorted(members.items()))


def only_table(source: Source, members: Members) -> Source | None:
    """The one file to read as a table, if these are not documents."""
    tables = [member for member in members if suffix_of(member[-1]) in TABLE_SUFFIXES]
    if len(members) == 1 and source.suffix:
        tables = list(members)
    if not tables or len(members) - len(tables) > max(len(tables), 3):
        return None
    if len(tables) > 1:
        choices = ", ".join(_full_name(source, member) for member in tables[:5])
        raise TextsiftError(f"{source.name} holds several tables. Name one: {choices}.")
    content = members[tables[0]]()
    return Source(
        _full_name(source, tables[0]), lambda: io.BytesIO(content), suffix_of(tables[0][-1])
    )


def _full_name(source: Source, member: Member) -> str:
    return str(PurePosixPath(source.name, *member[len(source.inside.parts) :]))


def _class_depth(source: Source, members: Members) -> int:
    """How deep the class folders lie: at the first level with a choice of folder."""
    depth = len(source.inside.parts)
    while True:
        folders = sorted({member[: depth + 1] for member in members if len(member) > depth + 1})
        if len(folders) != 1:
            break
        depth += 1
    nested = any(len(member) > depth + 2 for member in members)
    with_files = {member[: depth + 1] for member in members if len(member) == depth + 2}
    uneven = 0 < len(with_files) < len(folders)
    if nested and (uneven or any(_SPLIT.fullmatch(folder[-1]) for folder in folders)):
        choices = ", ".join(_full_name(source, folder) for folder in folders[:5])
        raise TextsiftError(f"{source.name} holds several sets of documents. Name one: {choices}.")
    return depth


def _is_utf8(content: bytes) -> bool:
    """Detection takes several times as long as reading a small file."""
    return 0 not in content and content.decode(errors="ignore").encode() == content


def _codecs(contents: list[bytes]) -> list[str]:
    """One short file cannot show its code page, so those that are not Unicode share one."""
    found = [
        "utf-8" if _is_utf8(content) else codec_named(detect_encoding(content))
        for content in contents
    ]
    legacy = [content for content, name in zip(contents, found, strict=True) if "utf" not in name]
    shared = codec_named(detect_encoding(b"\n".join(legacy)))
    return [name if "utf" in name else shared for name in found]


def _decode(content: bytes, name: str, codec: str) -> str | None:
    if len(content) > limits.TEXT_BYTES:
        megabytes = limits.TEXT_BYTES // 10**6
        raise TextsiftError(f"{name} is over {megabytes} MB, the limit for one text.")
    try:
        return content.decode(codec).removeprefix("\ufeff")
    except UnicodeError:
        return None


def read_documents(
    source: Source, members: Members, encoding: str | None, keep_loose: bool
) -> Table:
    """A row for each file, labelled with its folder if there are several."""
    depth = _class_depth(source, members)
    labelled = any(len(member) > depth + 1 for member in members)
    rows = [member for member in members if len(member) > depth + labelled or keep_loose]
    if len(rows) < len(members):
        loose = listed((member[-1] for member in members.keys() - set(rows)), most=3)
        notify(f"Left out {counted(len(members) - len(rows), 'file')} in no class folder: {loose}.")
    found = {"format": "a file for each document"}

    def label(member: Member) -> str | None:
        in_class = len(member) > depth + 1 and member[depth].lower() not in _UNLABELLED
        return member[depth] if in_class else None

    def batches() -> Iterator[pl.DataFrame]:
        seen: Counter[str] = Counter()
        for start in range(0, len(rows), _BATCH_FILES):
            batch = rows[start : start + _BATCH_FILES]
            paths = ["/".join(member[min(depth, len(member) - 1) :]) for member in batch]
            contents = [members[member]() for member in batch]
            codecs = [codec_named(encoding)] * len(batch) if encoding else _codecs(contents)
            texts = list(map(_decode, contents, paths, codecs))
            seen.update(
                codec for codec, text in zip(codecs, texts, strict=True) if text is not None
            )
            if encoding and None in texts:
                raise TextsiftError(f"{paths[texts.index(None)]} is not text in {encoding}.")
            if binary := [path for path, text in zip(paths, texts, strict=True) if text is None]:
                notify(f"Read as blank, because they are not text: {listed(binary, most=3)}.")
            columns = [text_series(paths, "file"), text_series(texts)]
            yield pl.DataFrame(columns + [text_series(list(map(label, batch)), "label")] * labelled)
        found["encoding"] = ", ".join(name for name, _ in seen.most_common())

    return Table(source.name, ["file", "text"] + ["label"] * labelled, batches, found)
