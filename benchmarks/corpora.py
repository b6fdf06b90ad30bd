"""The public corpora, each in a folder with a file for each split."""

from pathlib import Path

import pyarrow.parquet as pq

TAGGED = {"fi_tdt": ".tsv", "en_ewt": ".conllu.gz", "turku_ner": ".tsv", "wnut17": ".conll"}


def load(folder: Path, name: str, split: str) -> tuple[list[str], list]:
    """Texts, and for each a class, a number, or the names of its 0/1 columns that hold 1."""
    columns = pq.read_table(folder / name / f"{split}.parquet").to_pydict()
    texts = columns.pop("text")
    if len(columns) == 1:
        return texts, *columns.values()
    rows = zip(*columns.values(), strict=True)
    return texts, [[name for name, on in zip(columns, row, strict=True) if on] for row in rows]


def load_tagged(folder: Path, name: str, split: str) -> tuple[list[list[str]], list[list[str]]]:
    import textsift

    data = textsift.read(folder / name / f"{split}{TAGGED[name]}")
    return tuple(data.to_frame()[own[0]].to_list() for own in (data.layout.text, data.layout.label))
