import numpy as np
import pytest

from textsift.text.index import KeyIndex


@pytest.mark.parametrize("count", [1000, 700_000])
def test_keys_are_found_by_their_order_as_the_table_grows(count):
    keys = np.random.default_rng(0).integers(1 << 64, size=2 * count, dtype=np.uint64) | np.uint64(
        1
    )
    index = KeyIndex(10)
    for part in np.array_split(keys[:count], 7):
        index.add(part)
    assert index.find(keys).tolist() == [*range(count), *[-1] * count]
