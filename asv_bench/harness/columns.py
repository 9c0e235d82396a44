"""Jobs whose labels must be looked up: words, wide ids, colours and ragged tags. Each races its container's library."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

import numpy as np

from .convert import Way, same

LETTERS = list("abcdefghijklmnopqrstuvwxyzé")
# For each container of words, the library that it races and a converter from an array of objects.
WORDS: dict[str, tuple[str, Callable[[np.ndarray], Any]]] = {
    "pandas-str": ("pandas", lambda words: import_module("pandas").Series(words, dtype="str")),
    "pandas-object": ("pandas", lambda words: import_module("pandas").Series(words, dtype=object)),
    "polars": ("polars", lambda words: import_module("polars").Series(words.tolist())),
    "arrow": ("pyarrow", lambda words: import_module("pyarrow").array(words.tolist())),
    "numpy-text": ("numpy", lambda words: words.astype("U")),
    "list": ("pandas", np.ndarray.tolist),
}
OTHERS = {"ids": "pandas", "tags": "sklearn", "colours": "numpy"}


@dataclass(frozen=True)
class Column:
    """Every class occurs, since `get_dummies` and `to_dummies` give a column only to those that do."""

    name: str
    kind: str  # a key of WORDS or OTHERS
    rows: int
    depth: int  # at most: a class that is drawn twice counts once
    longest: int = 16  # of the words
    nulls: float = 0  # the share of missing words
    sparse: bool = False

    @property
    def rivals(self) -> tuple[str, ...]:
        return (WORDS[self.kind][0] if self.kind in WORDS else OTHERS[self.kind],)

    def data(self, rng: np.random.Generator) -> Any:
        """The classes, sorted."""
        if self.kind == "ids":
            return np.unique(rng.integers(0, 2**60, self.depth))
        if self.kind == "colours":
            return np.unique(rng.integers(0, 256, (self.depth, 3), np.uint8), axis=0)
        spellings = rng.choice(LETTERS, (self.depth, self.longest)).view(f"U{self.longest}").ravel().tolist()
        lengths = rng.integers(2, self.longest, self.depth, endpoint=True)
        return sorted({word[:length] for word, length in zip(spellings, lengths, strict=True)})

    def inputs(self, rng: np.random.Generator) -> list[Any]:
        """Numbers from which `wrapper` makes the labels."""
        return [int(seed) for seed in rng.integers(0, 2**32, 8 if self.rows < 10_000 else 1)]

    def wrapper(self, classes: Any) -> Callable[[int], Any]:
        pool = classes if isinstance(classes, np.ndarray) else np.array(classes, object)

        def labels(seed: int) -> Any:
            rng = np.random.default_rng(seed)
            if self.kind == "tags":
                ends = np.cumsum(rng.geometric(0.25, self.rows) - 1).tolist()
                tags = pool[rng.integers(0, len(pool), ends[-1])].tolist()
                return [tags[start:end] for start, end in zip([0, *ends], ends, strict=False)]
            drawn = pool[rng.integers(0, len(pool), self.rows)]
            if self.nulls:
                drawn[rng.random(self.rows) < self.nulls] = None
            drawn[: len(pool)] = pool[: self.rows]
            return (WORDS[self.kind][1] if self.kind in WORDS else same)(drawn)

        return labels

    def ways(self, library: str, classes: Any) -> list[Way]:
        calls = [("hotgather", _ours(self, classes))] if library == "hotgather" else _theirs(self, classes)
        return [Way(label, call, self.wrapper(classes)) for label, call in calls]

    def is_supported(self) -> bool:
        """Whether this commit does a small job of this kind. An older one refuses it, or misreads the labels."""
        probe = replace(self, rows=5, depth=3)
        classes = probe.data(np.random.default_rng(0))
        labels = probe.wrapper(classes)(0)
        try:
            result = _ours(probe, classes)(labels)
        except TypeError, ValueError, IndexError:
            return False
        is_converted = self.kind in ("polars", "arrow") and isinstance(result, np.ndarray)
        return not is_converted and sorted(result.shape) == [len(classes), probe.rows]


def _ours(job: Column, classes: Any) -> Callable[[Any], Any]:
    import hotgather as hg

    if job.kind == "tags":
        return lambda tags: hg.multi_hot(tags, classes=classes, sparse=True, dtype=np.int64)
    if job.kind == "colours":
        return lambda pixels: hg.one_hot(pixels, classes=classes, axis=0, dtype=bool)
    return hg.OneHot(classes=classes, dtype=bool, mode="fill" if job.nulls else "raise", sparse=job.sparse)


def _theirs(job: Column, classes: Any) -> Iterator[tuple[str, Callable[[Any], Any]]]:
    if job.kind == "tags":
        from sklearn.preprocessing import MultiLabelBinarizer

        yield "MultiLabelBinarizer", MultiLabelBinarizer(classes=classes, sparse_output=True).fit([]).transform
    elif job.kind == "colours":
        weights = np.array([1, 256, 65536], np.int32)
        yield "np compare", lambda pixels: (pixels @ weights) == (classes @ weights)[:, None]
    else:
        encode = _from_codes(job, len(classes))
        for label, look_up in _look_ups(job, classes):
            yield label, lambda labels, look_up=look_up: encode(look_up(labels))
    if job.kind.startswith("pandas") and not job.sparse:
        yield "pd.get_dummies", lambda labels: import_module("pandas").get_dummies(labels, dtype=bool)
    if job.kind == "polars" and not job.sparse:
        yield "to_dummies", lambda labels: labels.to_dummies(drop_nulls=True)


def _look_ups(job: Column, classes: Any) -> Iterator[tuple[str, Callable[[Any], np.ndarray]]]:
    """Ways to find each label's column, or -1 for a missing one."""
    if job.kind == "numpy-text":
        yield "np searchsorted", np.array(classes).searchsorted
    elif job.kind == "arrow":
        known, compute = import_module("pyarrow").array(classes), import_module("pyarrow.compute")
        yield "index_in", lambda labels: compute.index_in(labels, known).fill_null(-1).to_numpy()
    elif job.kind == "polars":
        polars = import_module("polars")
        enum = polars.Enum(classes)
        yield "pl.Enum", lambda labels: labels.cast(enum).to_physical().cast(polars.Int32).fill_null(-1).to_numpy()
    else:
        yield "get_indexer", import_module("pandas").Index(classes).get_indexer
    if job.kind == "list":
        columns = {label: column for column, label in enumerate(classes)} | {None: -1}
        yield "dict", lambda labels: np.fromiter(map(columns.__getitem__, labels), int, len(labels))


def _from_codes(job: Column, depth: int) -> Callable[[np.ndarray], Any]:
    if not job.sparse:
        eye = np.eye(depth + 1, depth, dtype=bool)  # -1 takes the blank row
        return lambda codes: eye.take(codes, 0)
    from scipy.sparse import csr_array

    def build(codes: np.ndarray) -> Any:
        if job.nulls:
            found = codes >= 0
            codes, starts = codes[found], np.append(0, found.cumsum())
        else:
            starts = np.arange(job.rows + 1, dtype=np.int32)
        return csr_array((np.ones(len(codes), bool), codes, starts), (job.rows, depth))

    return build
