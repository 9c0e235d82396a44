"""Random columns of words, wide ids, colours and ragged tags."""

from ..columns import OTHERS, WORDS, Column
from .chance import Draw

MOST_ROWS = 2_000_000  # words are made as Python objects first


def draw_column(draw: Draw, name: str, largest: float) -> Column:
    kind = draw.choice([*WORDS, *OTHERS])
    sparse = kind == "tags" or (kind != "colours" and draw.random() < 0.4)
    depth = draw.spread(2, min(100_000 if sparse else 200, largest**0.5 if not sparse else largest / 16))
    rows = draw.spread(depth, min(MOST_ROWS, largest / (16 if sparse else depth)))
    nulls = draw.choice([0, 0, 0.01, 0.3]) if kind in WORDS and kind != "numpy-text" else 0
    return Column(name, kind, rows, depth, draw.spread(3, 60), nulls, sparse)


def draw_columns(seed: int, count: int, largest: float) -> list[Column]:
    """They are named c0, c1 and so on."""
    draw = Draw(seed)
    return [draw_column(draw, f"c{number}", largest) for number in range(count)]
