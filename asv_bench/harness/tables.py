"""Jobs on a whole table of words. Each races the call that ours stands in for."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from .columns import Column
from .convert import Way, has_module


@dataclass(frozen=True)
class Table:
    name: str
    kind: str  # the library of a frame for `get_dummies`, or a method of `OneHotEncoder`
    rows: int
    depths: tuple[int, ...]

    @property
    def rivals(self) -> tuple[str, ...]:
        return (self.kind if self.kind in ("pandas", "polars") else "sklearn",)

    def data(self, rng: np.random.Generator) -> list[Any]:
        """The words of each column."""
        return [Column(self.name, "list", 0, depth, rng.choice([10, 16, 28])).data(rng) for depth in self.depths]

    def inputs(self, rng: np.random.Generator) -> list[int]:
        """Seeds for `frame`."""
        return [int(seed) for seed in rng.integers(0, 2**32, 8 if self.rows < 10_000 else 1)]

    def frame(self, words: list[Any], seed: int, rows: int) -> Any:
        column = Column(self.name, "polars" if self.kind == "polars" else "pandas-str", rows, 0)
        columns = {f"c{number}": column.wrapper(each)(seed + number) for number, each in enumerate(words)}
        return import_module("polars" if self.kind == "polars" else "pandas").DataFrame(columns)

    def ways(self, library: str, words: list[Any]) -> list[Way]:
        return [Way(library, self._call(library, words), lambda seed: self.frame(words, seed, self.rows))]

    def _call(self, library: str, words: list[Any]) -> Callable[[Any], Any]:
        if self.rivals != ("sklearn",):
            return (lambda frame: frame.to_dummies()) if library == "polars" else import_module(library).get_dummies
        module = import_module("hotgather.sklearn" if library == "hotgather" else "sklearn.preprocessing")
        encoder = module.OneHotEncoder(handle_unknown="ignore").fit(self.frame(words, 0, max(self.depths)))
        return getattr(encoder, self.kind)

    def is_supported(self) -> bool:
        return has_module("sklearn")
