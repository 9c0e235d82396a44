"""Any labels as the numbers that an encoding kernel reads."""

from typing import Any, NamedTuple

import numpy as np

from hotgather._host import kernels
from hotgather._rules.arrays import first_leaf
from hotgather._rules.bounds import Rule, first_bad
from hotgather._rules.errors import ElementError, not_whole
from hotgather._rules.index_errors import make_label_error
from hotgather._rules.labels.classes import Classes, several
from hotgather._rules.labels.column import Column
from hotgather._rules.labels.containers import as_label_numbers, as_labels, missing_rows
from hotgather._rules.labels.forms import Coded, Labels, Part, Rows, Text
from hotgather._rules.labels.keys import BROKEN, COLUMN_RULES, IGNORED, UNKNOWN, Keys, is_missing, key_of, kind_of
from hotgather._rules.labels.text import characters
from hotgather._rules.plans import OneHotOptions, OneHotPlan, as_length
from hotgather._rules.types import Array, Shape, number_kind

ANY_WORDS: list[str] = []  # for `read_column`, where the values will be counted and none is expected


class LabelCodes(NamedTuple):
    """Labels as the numbers that an encoding kernel reads."""

    labels: Labels | Array  # as the user wrote them, for errors; of a string, the codes of its characters
    codes: Array  # in their shape, or flat if there are rows
    # If the labels have been looked up, each code is a column, UNKNOWN or IGNORED. This is that of a missing label.
    missing_column: int | None = None

    @property
    def rows(self) -> Rows | None:
        """For lists of labels that differ in length, where each starts."""
        return self.labels.rows if isinstance(self.labels, Labels) else None

    @property
    def shape(self) -> Shape:
        """Lists that differ in length count as a last axis, whose size means nothing."""
        labels = self.labels
        return (*labels.shape, 0) if type(labels) is not np.ndarray and self.rows is not None else self.codes.shape


def to_label_codes(value: object, options: OneHotOptions) -> LabelCodes:
    if type(value) is np.ndarray and options.classes is None and value.dtype.kind in "iu":
        return LabelCodes(value, value)
    if type(value) is LabelCodes:  # a table's adapter has made them
        return value
    is_flat_column = options.multi and isinstance(value, Column) and not value.holds_lists()
    has_colours = options.classes is not None and options.classes.channels > 0
    if is_flat_column and isinstance(value, Column) and not has_colours and _are_all_missing(value):
        value = missing_rows(value.shape[0])  # a missing value has no type, so it may be a missing list
    result = _to_label_codes(value, options)
    if is_flat_column and result.rows is None and result.codes.ndim < 2:
        raise _single_labels()
    return result


def find_label_error(labels: Array, options: OneHotOptions, plan: OneHotPlan, depth: int) -> ElementError:
    """The error for the first bad one among labels that a device has sent back."""
    try:
        found = to_label_codes(labels, options)
    except ElementError as error:  # a fraction
        return error
    rule = plan.rule if found.missing_column is None else COLUMN_RULES[plan.rule.mode]
    return make_label_error(found.labels, first_bad(found.codes, depth, rule), depth, plan)


def _are_all_missing(column: Column) -> bool:
    return not column.shape[0] or (is_missing(column.item((0,))) and all(map(is_missing, column.tolist())))


def _single_labels() -> TypeError:
    return TypeError(
        "multi_hot needs a list of labels in each row, but this column has single labels. Split text into lists "
        "first, as `.str.split` does. For one label in each row, use one_hot"
    )


def _to_label_codes(value: Any, options: OneHotOptions) -> LabelCodes:
    classes, padding = options.classes, None
    length = as_length(options)
    labels = as_labels(value, classes, options.multi)
    if classes is None:
        return LabelCodes(labels, as_label_numbers(labels))
    if classes.alphabet is not None:
        # Only an array holds character codes.
        if _has_integers(labels) and (isinstance(value, Labels) or not _is_or_lists_arrays(value)):
            raise TypeError(
                "the classes are an alphabet, but the labels are integers: pass character codes as an array"
            )
        labels, padding = characters(labels, classes.alphabet, length, options.multi, isinstance(value, Column))
    elif isinstance(value, str | bytes) and _is_several(value) and _are_characters(classes):
        raise TypeError(
            f"{value!r:.40} is one label, and no class is so long. For a sequence, pass the classes as a str"
        )

    if classes.table is not None and padding is None and len(labels.parts) == 1 and labels.parts[0].nulls is None:
        values = labels.parts[0].values
        if isinstance(values, np.ndarray) and number_kind(values.dtype) in ("int", "bool", "float"):
            return LabelCodes(labels, labels.arranged(values))
    keys = classes.keys(classes.ignored(options.ignore_index))
    if classes.channels:
        return _colours(labels, classes, keys)
    columns = _columns(labels, classes, keys)
    if classes.are_integers and classes.types and columns.size and columns.min() < 0:
        _refuse_fractions(labels)
    if padding is not None:
        np.putmask(columns, padding, IGNORED)
    return LabelCodes(labels, columns, keys.missing)


def by_category(labels: Labels, options: OneHotOptions) -> tuple[LabelCodes, OneHotOptions]:
    """For labels whose parts share categories, which are then the classes: their columns, and the options for those."""
    if options.multi and len(labels.shape) == 1:
        raise _single_labels()
    parts = [part.values for part in labels.parts if isinstance(part.values, Coded)]
    codes = parts[0].codes if len(parts) == 1 else np.concatenate([part.codes for part in parts])
    categories, ignored = parts[0].categories, [key_of(label) for label in several(options.ignore_index)]
    if ignored:
        keys, found = Keys(dict.fromkeys(ignored, IGNORED), 0), np.full(categories.size + 1, UNKNOWN, np.int8)
        found[:-1], found[-1] = _part_columns(categories, None, keys), keys.missing
        columns = np.where(found == IGNORED, IGNORED, np.arange(len(found), dtype=np.min_scalar_type(-2 - len(found))))
        columns[-1] = keys.missing
        codes = columns.take(codes)
    ignore = None if options.ignore_index is None else IGNORED
    return LabelCodes(labels, labels.arranged(codes), IGNORED if None in ignored else UNKNOWN), options._replace(
        depth=categories.size, ignore_index=ignore
    )


def is_left_to_library(rows: int) -> bool:
    """Whether a column's own library would find the codes of so many values sooner than the back end."""
    return uses_fallback() and rows > 500


def words_among(classes: Classes | None) -> list[str] | None:
    """For `read_column`: the words that labels will be looked up among, or None if they will not be."""
    return classes.words if classes is not None and classes.alphabet is None and "text" in classes.kinds else None


def uses_fallback() -> bool:
    return kernels.active is kernels.fallback


def _has_integers(labels: Labels) -> bool:
    return any(
        isinstance(part.values, np.ndarray) and part.values.dtype.kind in "iu" and part.size for part in labels.parts
    )


def _is_or_lists_arrays(value: Any) -> bool:
    first = first_leaf(value)
    return bool(np.ndim(first)) or isinstance(first, np.ndarray)


def _is_several(text: str | bytes) -> bool:
    return len(text if isinstance(text, str) else text.decode(errors="replace")) > 1


def _are_characters(classes: Classes) -> bool:
    return all(key is None or (isinstance(key, str | bytes) and len(key) == 1) for key in classes.columns)


def _refuse_fractions(labels: Labels) -> None:
    """Among integer classes a fraction is no unknown label, but a mistake."""
    if all(getattr(part.values, "dtype", np.dtype(object)).kind in "biu" for part in labels.parts):
        return
    try:
        numbers = as_label_numbers(labels)
    except TypeError:
        return  # such as Decimal, which only equality can judge
    if (position := first_bad(numbers, 0, Rule("fill"))) is not None:
        raise not_whole(numbers.item(position), position)


def _columns(labels: Labels, classes: Classes, keys: Keys) -> Array:
    parts = [_part_columns(part, classes, keys) for part in labels.parts] or [np.empty(0, keys.dtype)]
    return labels.arranged(parts[0] if len(parts) == 1 else np.concatenate(parts))


def _part_columns(part: Part, classes: Classes | None, keys: Keys) -> Array:
    """Flat. With `classes`, labels of another kind than theirs are refused."""
    values, nulls = part
    if isinstance(values, Coded):
        values = values.trimmed()
        judge = classes if values.codes.max(initial=-1) >= 0 else None  # labels that are all missing have no kind
        found = np.append(_part_columns(values.categories, judge, keys), keys.dtype.type(keys.missing))
        columns: Array = found.take(values.codes)
    elif isinstance(values, Text):
        columns = _text_columns(keys, values, nulls)
        _check_kind("text", "text", classes, nulls if len(values) else np.ones(1, bool))
    elif isinstance(values, list) or values.dtype.kind == "O":
        columns = _object_columns(values if isinstance(values, list) else values.reshape(-1), classes, keys)
    else:
        columns = _array_columns(values.reshape(-1), None if nulls is None else nulls.reshape(-1), classes, keys)
    if nulls is not None:
        np.putmask(columns, nulls.reshape(-1), keys.missing)
    return columns


def _text_columns(keys: Keys, text: Text, nulls: Array | None) -> Array:
    columns = _look_up(keys, text)
    if uses_fallback() or (columns.size and columns.item(columns.argmin()) == BROKEN):
        text.check(nulls)
    return columns


def _array_columns(values: Array, nulls: Array | None, classes: Classes | None, keys: Keys) -> Array:
    dtype = values.dtype
    if dtype.kind in "SU":
        _check_kind("text", dtype, classes, None if values.size else np.ones(1, bool))
        return _look_up(keys, values.astype(dtype.newbyteorder("="), copy=False))
    if dtype.kind not in "biufmM" or dtype.isbuiltin == 2 or dtype.itemsize > 8:
        return _object_columns(Part(values, nulls).tolist(), classes, keys)
    if dtype.kind == "M" and np.datetime_data(dtype)[0] in ("Y", "M", "generic"):
        values = values.astype("M8[D]")
    absent = values != values if dtype.kind in "fmM" else np.zeros(min(values.size, 1), bool)
    absent = absent if nulls is None else absent | nulls
    kind = {"M": "dates", "m": "durations"}.get(dtype.kind, "numbers")
    _check_kind(kind, dtype, None if classes and classes.alphabet else classes, absent)
    columns = _look_up(keys, _comparable(values)[:, np.newaxis])
    if dtype.kind in "fmM":
        np.putmask(columns, absent, keys.missing)
    return columns


def _look_up(keys: Keys, values: Any) -> Array:
    backend = kernels.active if keys.dtype.itemsize <= 4 else kernels.fallback
    columns: Array = backend.look_up(keys, values)
    return columns


def _comparable(values: Array) -> Array:
    """Native, and with one pattern of bits for each value."""
    if values.dtype.kind in "bf":
        return np.asarray(values != 0 if values.dtype.kind == "b" else values + values.dtype.type(0))  # no -0.0
    return values.astype(values.dtype.newbyteorder("="), copy=False)


def _object_columns(items: Any, classes: Classes | None, keys: Keys) -> Array:
    """The quick look-up finds the usual forms. What it leaves is missing, unknown, of another form, or wrong."""
    columns = _look_up(keys, items)
    if not len(columns) or columns.min() >= 0:
        return columns
    left = np.flatnonzero(columns == UNKNOWN)
    labels = items[left].tolist() if isinstance(items, np.ndarray) else [items[at] for at in left.tolist()]
    if (classes is None or "text" in classes.kinds) and set(map(type, labels)) <= {str, bytes}:
        return columns
    distinct = dict(zip(map(id, labels), labels, strict=True))
    found = {identity: _column_of(label, classes, keys) for identity, label in distinct.items()}
    columns[left] = list(map(found.__getitem__, map(id, labels)))
    return columns


def _column_of(label: Any, classes: Classes | None, keys: Keys) -> int:
    if is_missing(label):
        return keys.missing
    key = key_of(np.asarray(label)[()] if hasattr(label, "__array__") and not np.ndim(label) else label)
    if key is None:
        return keys.missing
    is_nested = isinstance(key, list | set | np.ndarray) or (
        isinstance(key, tuple) and classes and tuple not in classes.types
    )
    if is_nested:
        raise TypeError(f"a label is the {type(label).__name__} {label!r:.40}: for several labels a row, use multi_hot")
    _check_kind(kind_of(key), f"{type(label).__name__}, such as {label!r:.40}", classes, None)
    return keys.of_objects.get(key, UNKNOWN)


def _check_kind(kind: str, shown: Any, classes: Classes | None, absent: Array | None) -> None:
    """Labels that are all missing have no kind, whatever dtype they were given."""
    if classes is not None and classes.kinds and kind not in classes.kinds and (absent is None or not absent.all()):
        theirs = " and ".join(sorted(classes.kinds)).replace("text", "strings")
        raise TypeError(f"the classes are {theirs}, but the labels are {kind if shown == kind else f'{kind}: {shown}'}")


def _colours(labels: Labels, classes: Classes, keys: Keys) -> LabelCodes:
    try:
        pixels = as_label_numbers(labels)
    except TypeError as error:
        raise TypeError(f"the classes are colours, so {str(error).partition('. ')[0]}") from None
    if not pixels.size and pixels.shape[-1:] != (classes.channels,):
        pixels = pixels.reshape(*pixels.shape, classes.channels)
    if pixels.shape[-1:] != (classes.channels,):
        raise ValueError(
            f"the classes are colours of {classes.channels} channels, so that must be the last size of the labels, "
            f"whose shape is {pixels.shape}"
        )
    rows = pixels.reshape(-1, classes.channels)
    if rows.dtype.kind == "O" or rows.dtype.isbuiltin == 2 or rows.itemsize > 8:
        columns = _look_up(keys, list(map(tuple, rows.tolist())))
    else:
        columns = _look_up(keys, _comparable(rows))
    if rows.dtype.kind not in "biu":
        np.putmask(columns, (rows != rows).any(axis=1), keys.missing)
    return LabelCodes(Labels(pixels.shape, [Part(pixels)]), columns.reshape(pixels.shape[:-1]), keys.missing)
