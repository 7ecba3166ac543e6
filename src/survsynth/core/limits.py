"""The sizes past which input is refused."""

MAX_ROWS = 2_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 100_000_000
MAX_LEVELS = 1_000
MAX_BYTES = 500_000_000
