"""From a table to the kind of dataset that it holds."""

from textsift.data.dataset import Dataset, Roles
from textsift.data.documents import DocumentDataset
from textsift.data.examples import Layout
from textsift.data.table import Table
from textsift.data.tagged import TaggedDataset, holds_sentences


def settled(
    table: Table, roles: Roles, literal: bool = False, trained: Layout | None = None
) -> Dataset:
    table = table.in_memory()
    tagged = holds_sentences(table, table.collect(), roles)
    return (TaggedDataset if tagged else DocumentDataset)(table, roles, literal, trained)
