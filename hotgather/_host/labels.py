"""Converting labels of any kind to the numbers that an encoding kernel reads."""

from typing import Any, NamedTuple

import numpy as np

from hotgather._host import kernels
from hotgather._rules.arrays import first_leaf
from hotgather._rules.bounds import Rule, first_bad
from hotgather._rules.errors import ElementError, not_whole_error
from hotgather._rules.index_errors import make_label_error
from hotgather._rules.labels.classes import Classes, as_ignore_list
from hotgather._rules.labels.column import Column
from hotgather._rules.labels.containers import as_label_numbers, as_labels, missing_rows
from hotgather._rules.labels.forms import DictionaryCodes, Labels, Part, RowOffsets, Text
from hotgather._rules.labels.keys import BROKEN, COLUMN_RULES, IGNORED, UNKNOWN, Keys, is_missing, key_of, kind_of
from hotgather._rules.labels.text import as_character_codes
from hotgather._rules.plans import OneHotOptions, OneHotPlan, as_length
from hotgather._rules.types import Array, DType, Shape, number_kind

NO_KNOWN_WORDS: list[str] = []  # tells `read_column` that the values will be factorized, so no word is known yet


class LabelCodes(NamedTuple):
    """Labels as the numbers that an encoding kernel reads."""

    labels: Labels | Array  # as the user wrote them, for errors; with an alphabet, the character codes
    codes: Array  # in the labels' shape, or flat if there are rows
    # The code of a missing label. It is set only after a look-up, when each code is a column, UNKNOWN or IGNORED.
    missing_column: int | None = None

    @property
    def rows(self) -> RowOffsets | None:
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
        raise _single_labels_error()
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


def _single_labels_error() -> TypeError:
    return TypeError(
        "multi_hot needs a list of labels in each row, but this column has single labels. Split text into lists "
        "first, as `.str.split` does. For one label in each row, use one_hot"
    )


def _to_label_codes(value: object, options: OneHotOptions) -> LabelCodes:
    classes, padding = options.classes, None
    length = as_length(options)
    labels = as_labels(value, classes, options.multi)
    if classes is None:
        return LabelCodes(labels, as_label_numbers(labels))
    if classes.alphabet is not None:
        # Only an array holds character codes.
        if _has_integers(labels) and (isinstance(value, Labels) or not _holds_arrays(value)):
            raise TypeError(
                "the classes are an alphabet, but the labels are integers: pass character codes as an array"
            )
        labels, padding = as_character_codes(labels, classes.alphabet, length, options.multi, isinstance(value, Column))
    elif isinstance(value, str | bytes) and _has_many_characters(value) and _are_characters(classes):
        raise TypeError(
            f"{value!r:.40} is one label, and no class is so long. For a sequence, pass the classes as a str"
        )

    if classes.table is not None and padding is None and len(labels.parts) == 1 and labels.parts[0].nulls is None:
        values = labels.parts[0].values
        if isinstance(values, np.ndarray) and number_kind(values.dtype) in ("int", "bool", "float"):
            return LabelCodes(labels, labels.reshape_flat(values))
    keys = classes.keys(classes.ignored(options.ignore_index))
    if classes.channels:
        return _look_up_colours(labels, classes, keys)
    columns = _look_up_labels(labels, classes, keys)
    if classes.are_integers and classes.types and columns.size and columns.min() < 0:
        _refuse_fractions(labels)
    if padding is not None:
        np.putmask(columns, padding, IGNORED)
    return LabelCodes(labels, columns, keys.missing)


def codes_from_categories(labels: Labels, options: OneHotOptions) -> tuple[LabelCodes, OneHotOptions]:
    """Use the categories that all the parts share as the classes. Return the codes and the options that encode them."""
    if options.multi and len(labels.shape) == 1:
        raise _single_labels_error()
    parts = [part.values for part in labels.parts if isinstance(part.values, DictionaryCodes)]
    codes = parts[0].codes if len(parts) == 1 else np.concatenate([part.codes for part in parts])
    categories = parts[0].categories
    ignored = [key_of(label) for label in as_ignore_list(options.ignore_index)]
    if ignored:
        keys = Keys(dict.fromkeys(ignored, IGNORED), 0)
        found = np.append(_look_up_part(categories, None, keys), np.int8(keys.missing))
        columns = np.where(found == IGNORED, IGNORED, np.arange(len(found), dtype=np.min_scalar_type(-2 - len(found))))
        columns[-1] = keys.missing
        codes = columns.take(codes)
    options = options._replace(depth=categories.size, ignore_index=None if options.ignore_index is None else IGNORED)
    return LabelCodes(labels, labels.reshape_flat(codes), IGNORED if None in ignored else UNKNOWN), options


def library_is_faster(rows: int) -> bool:
    """Whether a column's own library would find the codes of this many rows faster than the kernels."""
    return uses_fallback() and rows > 500


def text_classes(classes: Classes | None) -> list[str] | None:
    """For `read_column`: the words that labels will be looked up among, or None if they will not be."""
    return classes.words if classes is not None and classes.alphabet is None and "text" in classes.kinds else None


def uses_fallback() -> bool:
    return kernels.active is kernels.fallback


def _has_integers(labels: Labels) -> bool:
    return any(
        isinstance(part.values, np.ndarray) and part.values.dtype.kind in "iu" and part.size for part in labels.parts
    )


def _holds_arrays(value: object) -> bool:
    first: Any = first_leaf(value)
    return bool(np.ndim(first)) or isinstance(first, np.ndarray)


def _has_many_characters(text: str | bytes) -> bool:
    return len(text if isinstance(text, str) else text.decode(errors="replace")) > 1


def _are_characters(classes: Classes) -> bool:
    return all(key is None or (isinstance(key, str | bytes) and len(key) == 1) for key in classes.columns)


def _refuse_fractions(labels: Labels) -> None:
    """With integer classes, a fractional label is always an error, even where an unknown label is not."""
    if all(getattr(part.values, "dtype", np.dtype(object)).kind in "biu" for part in labels.parts):
        return
    try:
        numbers = as_label_numbers(labels)
    except TypeError:
        return  # labels such as Decimal can only be compared for equality
    if (position := first_bad(numbers, 0, Rule("fill"))) is not None:
        raise not_whole_error(numbers.item(position), position)


def _look_up_labels(labels: Labels, classes: Classes, keys: Keys) -> Array:
    parts = [_look_up_part(part, classes, keys) for part in labels.parts] or [np.empty(0, keys.dtype)]
    return labels.reshape_flat(parts[0] if len(parts) == 1 else np.concatenate(parts))


def _look_up_part(part: Part, classes: Classes | None, keys: Keys) -> Array:
    """The column of each label, as a flat array. If `classes` is given, labels of another kind raise an error."""
    values, nulls = part
    if isinstance(values, DictionaryCodes):
        values = values.drop_unused()
        expected = classes if values.codes.max(initial=-1) >= 0 else None  # labels that are all missing have no kind
        found = np.append(_look_up_part(values.categories, expected, keys), keys.dtype.type(keys.missing))
        columns: Array = found.take(values.codes)
    elif isinstance(values, Text):
        columns = _look_up_text(keys, values, nulls)
        _check_kind("text", "text", classes, nulls if len(values) else np.ones(1, bool))
    elif isinstance(values, list) or values.dtype.kind == "O":
        columns = _look_up_objects(values if isinstance(values, list) else values.reshape(-1), classes, keys)
    else:
        columns = _look_up_array(values.reshape(-1), None if nulls is None else nulls.reshape(-1), classes, keys)
    if nulls is not None:
        np.putmask(columns, nulls.reshape(-1), keys.missing)
    return columns


def _look_up_text(keys: Keys, text: Text, nulls: Array | None) -> Array:
    columns = _look_up(keys, text)
    if uses_fallback() or (columns.size and columns.item(columns.argmin()) == BROKEN):
        text.check(nulls)
    return columns


def _look_up_array(values: Array, nulls: Array | None, classes: Classes | None, keys: Keys) -> Array:
    dtype = values.dtype
    if dtype.kind in "SU":
        _check_kind("text", dtype, classes, None if values.size else np.ones(1, bool))
        return _look_up(keys, values.astype(dtype.newbyteorder("="), copy=False))
    if dtype.kind not in "biufmM" or dtype.isbuiltin == 2 or dtype.itemsize > 8:
        return _look_up_objects(Part(values, nulls).tolist(), classes, keys)
    if dtype.kind == "M" and np.datetime_data(dtype)[0] in ("Y", "M", "generic"):
        values = values.astype("M8[D]")
    missing = values != values if dtype.kind in "fmM" else np.zeros(min(values.size, 1), bool)
    missing = missing if nulls is None else missing | nulls
    kind = {"M": "dates", "m": "durations"}.get(dtype.kind, "numbers")
    _check_kind(kind, dtype, None if classes and classes.alphabet else classes, missing)
    columns = _look_up(keys, _canonical_bits(values)[:, np.newaxis])
    if dtype.kind in "fmM":
        np.putmask(columns, missing, keys.missing)
    return columns


def _look_up(keys: Keys, values: Text | list[Any] | Array) -> Array:
    chosen = kernels.active if keys.dtype.itemsize <= 4 else kernels.fallback
    return chosen.look_up(keys, values)


def _canonical_bits(values: Array) -> Array:
    """Give equal values equal bits, in native byte order, because the look-up compares bits."""
    if values.dtype.kind == "b":
        return np.asarray(values != 0)
    if values.dtype.kind == "f":
        return np.asarray(values + values.dtype.type(0))  # turns -0.0 into 0.0
    return values.astype(values.dtype.newbyteorder("="), copy=False)


def _look_up_objects(items: list[object] | Array, classes: Classes | None, keys: Keys) -> Array:
    """The kernel finds labels of the usual types. Those that it misses are then looked up one by one, by their key."""
    columns = _look_up(keys, items)
    if not len(columns) or columns.min() >= 0:
        return columns
    unknown = np.flatnonzero(columns == UNKNOWN)
    labels = items[unknown].tolist() if isinstance(items, np.ndarray) else [items[at] for at in unknown.tolist()]
    if (classes is None or "text" in classes.kinds) and set(map(type, labels)) <= {str, bytes}:
        return columns
    distinct = dict(zip(map(id, labels), labels, strict=True))
    found = {identity: _look_up_object(label, classes, keys) for identity, label in distinct.items()}
    columns[unknown] = list(map(found.__getitem__, map(id, labels)))
    return columns


def _look_up_object(label: object, classes: Classes | None, keys: Keys) -> int:
    if is_missing(label):
        return keys.missing
    key = key_of(np.asarray(label)[()] if hasattr(label, "__array__") and not np.ndim(label) else label)
    if key is None:
        return keys.missing
    is_stray_tuple = isinstance(key, tuple) and classes is not None and tuple not in classes.types
    if is_stray_tuple or isinstance(key, list | set | np.ndarray):
        raise TypeError(f"a label is the {type(label).__name__} {label!r:.40}: for several labels a row, use multi_hot")
    _check_kind(kind_of(key), f"{type(label).__name__}, such as {label!r:.40}", classes, None)
    return keys.of_objects.get(key, UNKNOWN)


def _check_kind(kind: str, description: str | DType, classes: Classes | None, missing: Array | None) -> None:
    """Labels that are all missing have no kind, whatever dtype they were given."""
    if classes is not None and classes.kinds and kind not in classes.kinds and (missing is None or not missing.all()):
        class_kinds = " and ".join(sorted(classes.kinds)).replace("text", "strings")
        label_kind = kind if description == kind else f"{kind}: {description}"
        raise TypeError(f"the classes are {class_kinds}, but the labels are {label_kind}")


def _look_up_colours(labels: Labels, classes: Classes, keys: Keys) -> LabelCodes:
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
        columns = _look_up(keys, _canonical_bits(rows))
    if rows.dtype.kind not in "biu":
        np.putmask(columns, (rows != rows).any(axis=1), keys.missing)
    return LabelCodes(Labels(pixels.shape, [Part(pixels)]), columns.reshape(pixels.shape[:-1]), keys.missing)
