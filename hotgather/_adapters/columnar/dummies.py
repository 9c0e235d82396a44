"""`get_dummies` for Polars and Arrow."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from hotgather._adapters.columnar.columns import Columns
from hotgather._host.factorize import code_dtype, levels_of, recoded
from hotgather._host.labels import ANY_WORDS
from hotgather._host.tables import as_planes
from hotgather._rules.dummies import DummyOptions, naming_column, start_of
from hotgather._rules.memory import COLUMN_BYTES, check_dummies_fit
from hotgather._rules.types import Array, DType


class _Dummies(NamedTuple):
    """Those of one column."""

    codes: Array
    names: list[str]


def get_dummies(library: Columns, data: Any, options: DummyOptions) -> Any:
    own_names, own, dtype = library.names(data), library.columns(data), _dtype(library, options)
    if own_names is None:
        chosen, sources = [0], [getattr(data, "name", None)]
        starts = [start_of(options.prefix, options.prefix_sep)]
    else:
        chosen = _choose(library, own_names, own, options)
        starts = options.starts(sources := [own_names[at] for at in chosen])
    found = [
        _dummies(library, *each, options) for each in zip(sources, (own[at] for at in chosen), starts, strict=True)
    ]
    kept, names = sorted(set(range(len(own))) - set(chosen)), [name for each in found for name in each.names]

    values_bytes = len(data) // 8 if dtype.kind == "b" else len(data) * dtype.itemsize
    check_dummies_fit(len(data), sources, [len(each.names) for each in found], values_bytes + COLUMN_BYTES)
    _refuse_clashes(names, set() if own_names is None else {own_names[at] for at in kept}, options)
    columns = [column for each in found for column in _columns(library, each, dtype)]
    if own_names is not None:
        return library.extended(data, kept, columns, names)
    return library.joined(columns, names) if columns else library.no_columns(len(data))


def _choose(library: Columns, names: list[str], columns: list[Any], options: DummyOptions) -> list[int]:
    options.check_columns()
    if options.columns is None:
        return [at for at, column in enumerate(columns) if library.is_encoded(column)]
    places: dict[str, list[int]] = {}
    for at, name in enumerate(names):
        places.setdefault(name, []).append(at)
    wanted = list(options.columns)
    if absent := [name for name in wanted if name not in places]:
        raise KeyError(f"the table has no columns named {absent}")
    return [at for name in wanted for at in places[name]]


def _dtype(library: Columns, options: DummyOptions) -> DType:
    if options.sparse:
        raise ValueError(
            "Polars and Arrow have no sparse columns: for a CSR result, use hotgather.sklearn.OneHotEncoder"
        )
    own = library.empty(options.dtype)
    dtype = np.dtype(bool if options.dtype is None else options.dtype) if own is None else library.numpy_dtype(own)
    if dtype is None or dtype.kind not in "biuf" or library.column(np.empty(0, dtype)) is None:
        raise ValueError(f"dummies cannot have dtype={options.dtype}: pass a dtype of bools or numbers")
    return dtype.newbyteorder("=")


def _dummies(library: Columns, name: Any, column: Any, start: str | None, options: DummyOptions) -> _Dummies:
    with naming_column(name, lambda: library.to_list(column)):
        codes, ranks, levels = levels_of(library.read_column(column, ANY_WORDS))
    codes = recoded(codes, options.numbers(ranks, len(levels), code_dtype(len(levels) + 1)))
    shown = [*_shown(levels), np.nan] if options.dummy_na else _shown(levels)
    return _Dummies(codes, [f"{start or ''}{level}" for level in shown[options.drop_first :]])


def _columns(library: Columns, dummies: _Dummies, dtype: DType) -> list[Any]:
    codes, depth = dummies.codes, len(dummies.names)
    if dtype.kind == "b":
        return library.indicators(codes, depth)
    return library.build_each(as_planes([codes], [depth], len(codes), dtype))


def _refuse_clashes(names: list[str], kept: set[str], options: DummyOptions) -> None:
    if len(kept.union(names)) == len(kept) + len(names):
        return
    twice = Counter([*kept, *names]).most_common(1)[0][0]
    remedy = "Pass another prefix or prefix_sep"
    if options.dummy_na and twice.endswith("nan"):
        remedy = 'If "nan" is a value, replace it or the missing values with other text. If not, pass another prefix'
    raise ValueError(f"two columns of the result would have the name {twice!r}. {remedy}")


def _shown(levels: Array) -> list[Any]:
    """As Python's times, where those hold the values."""
    is_exact = levels.dtype.kind in "mM" and np.datetime_data(levels.dtype)[0] == "ns"
    if is_exact and (levels.astype(np.int64) % 1000).any():
        return list(levels)
    return list((levels.astype(f"{levels.dtype.kind}8[us]") if is_exact else levels).tolist())
