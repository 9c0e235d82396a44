"""`get_dummies` for Polars and Arrow."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from hotgather._adapters.columnar.library import ColumnarLibrary, FrameLike, SeriesLike
from hotgather._host.factorize import code_dtype, levels_of, recode
from hotgather._host.labels import NO_KNOWN_WORDS
from hotgather._host.tables import encode_transposed
from hotgather._rules.dummies import DummyOptions, name_column_in_errors, name_prefix
from hotgather._rules.memory import COLUMN_BYTES, check_dummies_fit
from hotgather._rules.types import Array, DType


class _Dummies(NamedTuple):
    """The dummy columns of one input column, before they are allocated."""

    codes: Array  # for each row, the dummy that is set, or -1
    names: list[str]


def get_dummies[Series: SeriesLike, Frame: FrameLike](
    library: ColumnarLibrary[Series, Frame], data: Series | Frame, options: DummyOptions
) -> Frame:
    input_names, inputs = library.names(data), library.columns(data)
    dtype = _dummy_dtype(library, options)
    if input_names is None:
        chosen, chosen_names = [0], [getattr(data, "name", None)]
        prefixes = [name_prefix(options.prefix, options.prefix_sep)]
    else:
        options.check_columns()
        if options.columns is None:
            chosen = [n for n, column in enumerate(inputs) if library.is_encoded_by_default(column)]
        else:
            chosen = _positions_of(list(options.columns), input_names)
        chosen_names = [input_names[n] for n in chosen]
        prefixes = options.name_prefixes(chosen_names)
    dummies = [
        _find_dummies(library, name, inputs[n], prefix, options)
        for n, name, prefix in zip(chosen, chosen_names, prefixes, strict=True)
    ]
    kept = sorted(set(range(len(inputs))) - set(chosen))
    names = [name for each in dummies for name in each.names]

    rows = len(data)
    values_bytes = rows // 8 if dtype.kind == "b" else rows * dtype.itemsize
    check_dummies_fit(rows, chosen_names, [len(each.names) for each in dummies], values_bytes + COLUMN_BYTES)
    _require_unique_names(names, set() if input_names is None else {input_names[n] for n in kept}, options)

    columns = []
    for each in dummies:
        if dtype.kind == "b":
            columns += library.indicator_columns(each.codes, len(each.names))
        else:
            columns += library.make_columns(encode_transposed([each.codes], [len(each.names)], len(each.codes), dtype))
    if library.is_table(data):
        return library.select_and_append(data, kept, columns, names)
    return library.make_table(columns, names) if columns else library.empty_table(rows)


def _positions_of(wanted: list[str], names: list[str]) -> list[int]:
    """Arrow lets columns share a name, so one name may have several positions."""
    positions: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        positions.setdefault(name, []).append(position)
    if absent := [name for name in wanted if name not in positions]:
        raise KeyError(f"the table has no columns named {absent}")
    return [position for name in wanted for position in positions[name]]


def _dummy_dtype[Series: SeriesLike, Frame: FrameLike](
    library: ColumnarLibrary[Series, Frame], options: DummyOptions
) -> DType:
    if options.sparse:
        raise ValueError(
            "Polars and Arrow have no sparse columns: for a CSR result, use hotgather.sklearn.OneHotEncoder"
        )
    if options.dtype is None:
        return np.dtype(bool)
    sample = library.empty_column(options.dtype)
    dtype = np.dtype(options.dtype) if sample is None else library.numpy_dtype(sample)
    if dtype is None or dtype.kind not in "biuf" or library.exact_column(np.empty(0, dtype)) is None:
        raise ValueError(f"dummies cannot have dtype={options.dtype}: pass a dtype of bools or numbers")
    return dtype.newbyteorder("=")


def _find_dummies[Series: SeriesLike, Frame: FrameLike](
    library: ColumnarLibrary[Series, Frame], name: object, column: Series, prefix: str | None, options: DummyOptions
) -> _Dummies:
    with name_column_in_errors(name, lambda: library.to_list(column)):
        codes, ranks, levels = levels_of(library.read_column(column, NO_KNOWN_WORDS))
    codes = recode(codes, options.dummy_codes(ranks, len(levels), code_dtype(len(levels) + 1)))
    suffixes = _printable_levels(levels)
    if options.dummy_na:
        suffixes.append(np.nan)
    if options.drop_first:
        suffixes = suffixes[1:]
    return _Dummies(codes, [f"{prefix or ''}{suffix}" for suffix in suffixes])


def _require_unique_names(names: list[str], kept: set[str], options: DummyOptions) -> None:
    if len(kept.union(names)) == len(kept) + len(names):
        return
    duplicate = Counter([*kept, *names]).most_common(1)[0][0]
    remedy = "Pass another prefix or prefix_sep"
    if options.dummy_na and duplicate.endswith("nan"):
        remedy = 'If "nan" is a value, replace it or the missing values with other text. If not, pass another prefix'
    raise ValueError(f"two columns of the result would have the name {duplicate!r}. {remedy}")


def _printable_levels(levels: Array) -> list[object]:
    """The levels as Python objects. `tolist` would turn times in nanoseconds into integers."""
    if levels.dtype.kind in "mM" and np.datetime_data(levels.dtype)[0] == "ns":
        if (levels.astype(np.int64) % 1000).any():
            return list(levels)
        levels = levels.astype(f"{levels.dtype.kind}8[us]")
    return list(levels.tolist())
