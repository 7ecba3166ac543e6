"""The sizes past which input is refused, and those below which a count is too small to use."""

MAX_ROWS = 2_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 100_000_000
MAX_LEVELS = 1_000
MAX_BYTES = 500_000_000

FEW_VALUES = 12  # A numeric column with no more values than this takes only those.
MODELLED_LEVELS = 60  # Only so many of a column's levels, the commonest, get terms of their own in a model.
SMALL_CELL = 5  # A value held by fewer patients than this could point to a person.
