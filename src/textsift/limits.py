"""Input past these bounds is refused at once, instead of failing slowly."""

TEXT_BYTES = 20_000_000
LABELS = 10_000
ROWS_TIMES_LABELS = 500_000_000
JSON_DEPTH = 100
EXPANSION = 200
"""How many times its own size a compressed file or archive may unpack to..."""
EXPANSION_ALLOWANCE = 250_000_000
"""...once that is more than this many bytes."""
FEWEST_ROWS = 4
