"""`get_dummies` for Polars and Arrow."""

import numpy as np

from hotgather._adapters.columnar.library import ColumnarLibrary, FrameLike, SeriesLike
from hotgather._host.dummies import Dummies, dummies_from_ranks, find_dummies, needs_own_levels, printable_levels
from hotgather._host.factorize import levels_of
from hotgather._host.labels import NO_KNOWN_WORDS
from hotgather._host.tables import TagCodes, encode_transposed
from hotgather._rules.dummies import ColumnRule, DummyOptions, name_column_in_errors, name_prefix, require_unique_names
from hotgather._rules.memory import COLUMN_BYTES, check_dummies_fit
from hotgather._rules.types import DType


def get_dummies[Series: SeriesLike, Frame: FrameLike](
    library: ColumnarLibrary[Series, Frame], data: Series | Frame, options: DummyOptions
) -> Frame:
    dtype, rows, input_names = _dummy_dtype(library, options), len(data), library.names(data)
    chosen = library.rules(data, options)
    chosen_names = [rule.name for _, rule in chosen]
    if input_names is None:
        prefixes, kept = [name_prefix(options.prefix, options.prefix_sep)], []
    else:
        prefixes = options.name_prefixes(chosen_names)
        kept = sorted(set(range(len(input_names))) - {rule.position for _, rule in chosen})
    dummies = [_find_dummies(library, column, rule, options) for column, rule in chosen]
    names = [f"{prefix or ''}{level}" for each, prefix in zip(dummies, prefixes, strict=True) for level in each.levels]

    values_bytes = rows // 8 if dtype.kind == "b" else rows * dtype.itemsize
    check_dummies_fit(rows, chosen_names, [len(each.levels) for each in dummies], values_bytes + COLUMN_BYTES)
    require_unique_names(names, [input_names[n] for n in kept] if input_names else [], options.dummy_na)

    columns = []
    for codes, levels in dummies:
        if dtype.kind != "b":
            columns += library.make_columns(encode_transposed([codes], [len(levels)], rows, dtype))
        elif isinstance(codes, TagCodes):
            columns += library.tag_columns(codes, len(levels))
        else:
            columns += library.indicator_columns(codes, len(levels))
    if library.is_table(data):
        return library.select_and_append(data, kept, columns, names)
    return library.make_table(columns, names) if columns else library.empty_table(rows)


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
    library: ColumnarLibrary[Series, Frame], values: Series, rule: ColumnRule, options: DummyOptions
) -> Dummies:
    with name_column_in_errors(rule.name, lambda: library.to_list(values)):
        column = library.read_column(values, NO_KNOWN_WORDS if rule.sep is None else None)
        if needs_own_levels(column, rule):
            return find_dummies(column, rule, options)
        codes, ranks, levels = levels_of(column)
    return dummies_from_ranks(codes, ranks, printable_levels(levels), options)
