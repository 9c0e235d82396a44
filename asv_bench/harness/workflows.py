"""The other steps of work on tables: tags, fixed categories, inverses, chunks and lazy frames.

Each step takes its table, and hotgather or None for the usual way. It returns a call on one of the table's inputs. A
call returns None where the result is text or a model, whose bytes cannot be compared.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from .convert import Way
from .tables import Table

type Call = Callable[[Any], Any]
CHUNKS = 10


@dataclass(frozen=True)
class Step:
    name: str
    kind: str  # a key of STEPS
    rows: int
    depths: tuple[int, ...]

    @property
    def rivals(self) -> tuple[str, ...]:
        return (STEPS[self.kind][0],)

    @property
    def table(self) -> Table:
        return Table(self.name, "polars" if self.rivals == ("polars",) else "pandas", self.rows, self.depths)

    def data(self, rng: np.random.Generator) -> list[Any]:
        return self.table.data(rng)

    def inputs(self, rng: np.random.Generator) -> list[int]:
        return self.table.inputs(rng)

    def ways(self, library: str, words: list[Any]) -> list[Way]:
        return [STEPS[self.kind][1](self, words, import_module(library) if library == "hotgather" else None)]

    def frame(self, words: list[Any], seed: int) -> Any:
        return self.table.frame(words, seed, self.rows)

    def tags(self, words: list[Any], seed: int) -> list[list[str]]:
        rng, pool = np.random.default_rng(seed), np.array(words[0], object)
        return [pool[rng.integers(0, len(pool), count)].tolist() for count in rng.geometric(0.3, self.rows)]

    def is_supported(self) -> bool:
        return hasattr(import_module("hotgather"), "from_dummies")


def _estimators(hg: Any) -> Any:
    return import_module("sklearn.preprocessing" if hg is None else "hotgather.sklearn")


def _discarding(call: Call) -> Call:
    def run(argument: Any) -> None:
        call(argument)

    return run


def joined_tags(step: Step, words: list[Any], hg: Any) -> Way:
    def column(seed: int) -> Any:
        return import_module("pandas").Series(["|".join(tags) for tags in step.tags(words, seed)], dtype="str")

    if hg is None:
        return Way("str.get_dummies", lambda tags: tags.str.get_dummies("|", dtype=bool), column)
    return Way("hotgather", lambda tags: hg.get_dummies(tags, sep="|"), column)


def binarizer(step: Step, words: list[Any], hg: Any) -> Way:
    estimator = _estimators(hg).MultiLabelBinarizer(sparse_output=True)
    return Way("MultiLabelBinarizer", estimator.fit_transform, lambda seed: step.tags(words, seed))


def fixed_categories(step: Step, words: list[Any], hg: Any) -> Way:
    pandas, categories = import_module("pandas"), {f"c{number}": each for number, each in enumerate(words)}
    dtypes = {name: pandas.CategoricalDtype(each) for name, each in categories.items()}

    def encode(frame: Any) -> Any:
        return pandas.get_dummies(frame.astype(dtypes)) if hg is None else hg.get_dummies(frame, categories=categories)

    return Way("get_dummies", encode, lambda seed: step.frame(words, seed))


def from_dummies(step: Step, words: list[Any], hg: Any) -> Way:
    pandas = import_module("pandas")
    decode = _discarding(lambda dummies: (hg or pandas).from_dummies(dummies, sep="_"))
    return Way("from_dummies", decode, lambda seed: pandas.get_dummies(step.frame(words, seed)))


def inverse_transform(step: Step, words: list[Any], hg: Any) -> Way:
    encoder = _estimators(hg).OneHotEncoder(categories=words).fit(step.frame(words, 0))
    decode = _discarding(encoder.inverse_transform)
    return Way("inverse_transform", decode, lambda seed: encoder.transform(step.frame(words, seed)))


def partial_fit(step: Step, words: list[Any], hg: Any) -> Way:
    """scikit-learn has no such method, so it fits the whole table."""

    def fit(frame: Any) -> None:
        encoder, size = _estimators(hg).OneHotEncoder(min_frequency=10), step.rows // CHUNKS
        if hg is None:
            encoder.fit(frame)
        else:
            for start in range(0, step.rows, size):
                encoder.partial_fit(frame[start : start + size])

    return Way("fit", fit, lambda seed: step.frame(words, seed))


def lazy_dummies(step: Step, words: list[Any], hg: Any) -> Way:
    """Polars has no lazy `to_dummies`, so it collects the table first."""

    def encode(frame: Any) -> Any:
        return frame.collect().to_dummies() if hg is None else hg.get_dummies(frame).collect()

    return Way("to_dummies", encode, lambda seed: step.frame(words, seed).lazy())


STEPS: dict[str, tuple[str, Callable[[Step, list[Any], Any], Way]]] = {
    "joined_tags": ("pandas", joined_tags),
    "binarizer": ("sklearn", binarizer),
    "fixed_categories": ("pandas", fixed_categories),
    "from_dummies": ("pandas", from_dummies),
    "inverse_transform": ("sklearn", inverse_transform),
    "partial_fit": ("sklearn", partial_fit),
    "lazy_dummies": ("polars", lazy_dummies),
}
