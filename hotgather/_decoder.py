"""`OneHot.decode`: turning an encoding, or scores for its classes, back into labels."""

import sys
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hotgather._adapters.column_names import column_order
from hotgather._adapters.convert import plain_array
from hotgather._adapters.labelled import LabelledAdapter
from hotgather._adapters.registry import adapter_for
from hotgather._adapters.scipy import decode_sparse, is_sparse
from hotgather._array_api.backend import ArrayApiBackend
from hotgather._array_api.decode import first_largest
from hotgather._array_api.library import Library
from hotgather._functions import from_one_hot, gather
from hotgather._rules.arrays import exact_array
from hotgather._rules.labels.classes import Classes, original_label
from hotgather._rules.layout import as_axis
from hotgather._rules.plans import DecodeOptions, OneHotOptions, OneHotPlan, one_hot_plans
from hotgather._rules.types import Array, DeviceArray, DType, number_kind
from hotgather._rules.values import as_item, convert


@dataclass(frozen=True)
class Decoder:
    plan: OneHotPlan
    options: OneHotOptions
    join: bool
    # The position of each class in the input, if its columns are named and in another order.
    order: list[int] | None = None

    def decode(self, encoded: Any, out: None, options: DecodeOptions) -> object:
        classes, axis = self.plan.classes, options.axis
        if self.join and (classes is None or classes.alphabet is None):
            raise ValueError("join=True makes strings of characters, so classes must be a string or an Alphabet")
        adapter = adapter_for(encoded)
        if adapter is None:
            return self._decode_on_host(encoded, None, options)

        backend = adapter.device_backend([encoded, None], options._replace(missing=None))
        if isinstance(backend, ArrayApiBackend):
            library = backend.context
            with library.running():
                columns = self._find_columns(encoded, self._class_axis(encoded, axis), library)
                return self._labels_on_device(library, columns, options.missing)

        axis, names = adapter.class_axis(encoded, axis)
        decoder = self if names is None else replace(self, order=column_order(names, classes))
        if isinstance(adapter, LabelledAdapter) and (self.join or (classes and classes.channels)):
            # The result loses an axis that is joined, or gains one of channels, so the input's labels do not fit it.
            axis = encoded.get_axis_num(axis) if isinstance(axis, str) else axis
            return decoder._decode_on_host(encoded, None, options._replace(axis=axis))
        decode = decoder.decode if adapter.holds_other_arrays else decoder._decode_on_host
        return adapter.call(decode, (encoded,), None, options._replace(axis=axis))

    def _decode_on_host(self, encoded: Any, out: None, options: DecodeOptions) -> object:
        classes = self.plan.classes
        if not is_sparse(encoded):
            encoded = encoded.toarray() if hasattr(encoded, "toarray") else plain_array(encoded, "encoded")
        axis = self._class_axis(encoded, options.axis)
        if is_sparse(encoded):
            columns = decode_sparse(self._find_columns, encoded, axis)
        else:
            columns = self._find_columns(encoded if self.order is None else gather(encoded, self.order, axis), axis)

        if classes is None:
            missing = self.plan.rule.ignore if options.missing is None else options.missing
            if missing is None or (type(missing) is int and missing == -1):
                return columns
            # The depth is included only so that the dtype holds every column as well as `missing`.
            fill = exact_array([encoded.shape[axis], missing])[1, ...]
            return np.where(columns < 0, fill, columns)[()]
        missing = self._default_missing(classes, columns) if options.missing is None else options.missing
        labels = gather(classes.decoding_table(missing), columns)  # -1 counts from the end
        return _join_characters(np.asarray(labels)) if self.join else labels

    def _class_axis(self, encoded: Array | DeviceArray, axis: object) -> int:
        class_axis = as_axis(axis, encoded.ndim)
        depth = encoded.shape[class_axis]
        if self.plan.depth is not None and self.plan.depth != depth:
            raise ValueError(f"encoded has {depth} columns on axis {axis}, but this encoder has {self.plan.depth}")
        return class_axis

    def _labels_on_device(self, library: Library, columns: DeviceArray, missing: object) -> DeviceArray:
        """Map columns to labels on a device or in a trace, where the labels can only be integers."""
        classes, index_dtype = self.plan.classes, library.index_dtype
        if classes is None:
            missing = self.plan.rule.ignore if missing is None else missing
            fill = library.item(as_item(-1 if missing is None else missing, index_dtype, "missing"), index_dtype)
            return library.xp.where(columns < 0, fill, columns)
        if not classes.are_integers or classes.channels:
            raise TypeError(f"the classes {classes} cannot be on a device or in a trace: use `from_one_hot`")
        try:
            missing = self._default_missing(classes, np.array(-1)) if missing is None else missing
        except ValueError:
            raise ValueError("-1 is a class here, and rows with none cannot be looked for: pass `missing`") from None
        labels = convert(classes.decoding_table(missing), index_dtype, "a label")
        return gather(library.from_numpy(labels), columns, mode="wrap")

    def _default_missing(self, classes: Classes, columns: Array) -> object:
        """Return the label for a row that has no class. Raise if there is such a row and no label is free for it."""
        for key in classes.ignored(self.options.ignore_index):
            if key is None:
                continue
            if classes.alphabet is None:
                return original_label(key)
            if 0 <= key <= sys.maxunicode:  # a code such as -1 is not a character
                return chr(key)
        if classes.alphabet is not None or classes.channels:
            # This is only a placeholder of the right type, since any row that would get it raises below.
            missing = 0 if classes.channels else next(iter(classes.first_labels.values()))
            problem = "nothing can stand for it"
        else:
            missing = _usual_missing(classes)
            if missing is None or missing not in classes.columns:
                return missing
            problem = f"{missing!r} is a class here"
        if (columns < 0).any() or (classes.unlabelled_columns and np.isin(columns, classes.unlabelled_columns).any()):
            hint = "" if classes.alphabet is None else ", or give the alphabet an `unknown`"
            raise ValueError(f"a row has no class, and {problem}: pass `missing`{hint}")
        return missing

    def _find_columns(
        self, encoded: Array | DeviceArray, axis: int, library: Library | None = None
    ) -> Array | DeviceArray:
        """Return each row's column, or -1 for a row that is all the off value or all the fill value."""
        plan, options, dtype = self.plan, self.options, self.plan.on.dtype
        given_dtype = encoded.dtype if library is None else library.numpy_dtype(encoded.dtype)
        if plan.depth is None and options.smoothing is not None:
            plan = one_hot_plans(None, 1, *options._replace(depth=int(encoded.shape[axis]), axis=-1))
        if number_kind(dtype) not in ("bool", "int", "float") or plan.on < plan.off:
            # The largest value does not mark the class, so compare with the on value.
            on = plan.on[()] if library is None else library.item(plan.on, dtype)
            encoded, given_dtype = encoded == on, np.dtype(bool)
            off_values = [False, bool(plan.fill == plan.on)]
        else:
            values = [plan.off.item(), plan.fill.item()]
            if given_dtype != dtype:
                # Scores in another dtype may hold a value as it was given, or as our dtype rounded it.
                values += [value for value in (options.off_value, options.fill_value) if value is not None]
                values = [value for value in values if _can_represent(given_dtype, value)]
            off_values = [np.asarray(value).item() for value in values]
        if plan.depth == 1:  # a row of a single on value has a class, even if that is also the fill value
            off_values = [value for value in off_values if value != (True if given_dtype.kind == "b" else plan.on)]
        if not off_values:
            return encoded.argmax(axis) if library is None else first_largest(library, encoded, axis)
        columns = from_one_hot(encoded, axis=axis, off_value=off_values[0])
        for off_value in set(off_values[1:]) - {off_values[0]}:
            # The two results are equal or one is -1, which has every bit set and so wins.
            columns = columns | from_one_hot(encoded, axis=axis, off_value=off_value)
        return columns


def _usual_missing(classes: Classes) -> object:
    if classes.types in ({float}, {int, float}):
        return np.nan
    if classes.kinds == {"text"}:
        return b"" if classes.types == {bytes} else ""
    return -1 if classes.kinds == {"numbers"} else None


def _can_represent(dtype: DType, value: object) -> bool:
    try:
        as_item(value, dtype, "a value")
    except ValueError, OverflowError:
        return False
    return True


def _join_characters(characters: Array) -> str | Array:
    """Join along the last axis. One sequence gives a str, and more give an array of strings."""
    characters = np.atleast_1d(characters)
    rows = characters.reshape(int(np.prod(characters.shape[:-1])), characters.shape[-1])
    if rows.dtype == "U1" and rows.size and rows.view(np.uint32).all():
        strings = rows.view(f"U{rows.shape[1]}")
    else:
        strings = exact_array(["".join(row) for row in rows.tolist()])
    return strings.item() if characters.ndim == 1 else strings.reshape(characters.shape[:-1])
