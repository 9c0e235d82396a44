"""From an encoder's result, or scores for its classes, back to labels."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hotgather._adapters.column_names import column_order
from hotgather._adapters.convert import plain_array
from hotgather._adapters.labelled import LabelledAdapter
from hotgather._adapters.registry import adapter_for
from hotgather._adapters.scipy import is_sparse, sparse_columns
from hotgather._array_api.backend import ArrayApiBackend
from hotgather._array_api.decode import first_largest
from hotgather._array_api.library import Library
from hotgather._functions import from_one_hot, gather
from hotgather._rules.arrays import exact_array
from hotgather._rules.labels.classes import Classes, shown
from hotgather._rules.layout import as_axis
from hotgather._rules.plans import DecodeOptions, OneHotOptions, OneHotPlan, one_hot_plans
from hotgather._rules.types import Array, DType, number_kind
from hotgather._rules.values import as_item, convert


@dataclass(frozen=True)
class Decoder:
    plan: OneHotPlan
    options: OneHotOptions
    join: bool
    # The place of each of our columns, where their names put them in another order.
    order: list[int] | None = None

    def decode(self, encoded: Any, out: None, options: DecodeOptions) -> Any:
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
                columns = self._columns(encoded, self._class_axis(encoded, axis), library)
                return self._labels_on(library, columns, options.missing)

        axis, names = adapter.class_axis(encoded, axis)
        decoder = self if names is None else replace(self, order=column_order(names, classes))
        if isinstance(adapter, LabelledAdapter) and (self.join or (classes and classes.channels)):
            # The result loses an axis that is joined, or gains one of channels, so the input's labels do not fit it.
            axis = encoded.get_axis_num(axis) if isinstance(axis, str) else axis
            return decoder._decode_on_host(encoded, None, options._replace(axis=axis))
        run = decoder.decode if adapter.holds_other_arrays else decoder._decode_on_host
        return adapter.call(run, (encoded,), None, options._replace(axis=axis))

    def _decode_on_host(self, encoded: Any, out: None, options: DecodeOptions) -> object:
        classes, axis = self.plan.classes, options.axis
        if not is_sparse(encoded):
            encoded = encoded.toarray() if hasattr(encoded, "toarray") else plain_array(encoded, "encoded")
        number = self._class_axis(encoded, axis)
        found = encoded.shape[number]
        if is_sparse(encoded):
            columns = sparse_columns(self._columns, encoded, number)
        else:
            columns = self._columns(encoded if self.order is None else gather(encoded, self.order, number), number)

        if classes is None:
            missing = self.plan.rule.ignore if options.missing is None else options.missing
            if missing is None or (type(missing) is int and missing == -1):
                return columns
            return np.where(columns < 0, exact_array([found, missing])[1:].reshape(()), columns)[()]
        missing = self._default(classes, columns) if options.missing is None else options.missing
        labels = gather(classes.labels_with(missing), columns)  # -1 counts from the end
        return _joined(np.asarray(labels)) if self.join else labels

    def _class_axis(self, encoded: Any, axis: Any) -> int:
        number = as_axis(axis, encoded.ndim)
        found = encoded.shape[number]
        if self.plan.depth is not None and self.plan.depth != found:
            raise ValueError(f"encoded has {found} columns on axis {axis}, but this encoder has {self.plan.depth}")
        return number

    def _labels_on(self, library: Library, columns: Any, missing: Any) -> Any:
        """The last step for columns that are on a device or being traced, where only numbers can be."""
        classes, index = self.plan.classes, library.index_dtype
        if classes is None:
            missing = self.plan.rule.ignore if missing is None else missing
            blank = library.item(as_item(-1 if missing is None else missing, index, "missing"), index)
            return library.xp.where(columns < 0, blank, columns)
        if not classes.are_integers or classes.channels:
            raise TypeError(f"the classes {classes} cannot be on a device or in a trace: use `from_one_hot`")
        try:
            missing = self._default(classes, np.array(-1)) if missing is None else missing
        except ValueError:
            raise ValueError("-1 is a class here, and rows with none cannot be looked for: pass `missing`") from None
        labels = convert(classes.labels_with(missing), index, "a label")
        return gather(library.from_numpy(labels), columns, mode="wrap")

    def _default(self, classes: Classes, columns: Any) -> Any:
        """The label of a row that has no class."""
        ignored = classes.ignored(self.options.ignore_index)
        if classes.alphabet is not None:  # a code such as -1 is no character
            ignored = tuple(key for key in ignored if key is not None and 0 <= key < 0x110000)
        if first := [key for key in ignored if key is not None][:1]:
            return shown(first[0]) if classes.alphabet is None else chr(first[0])
        if classes.alphabet is not None or classes.channels:
            missing, problem = next(iter(classes.first_labels.values())), "nothing can stand for it"
            missing = 0 if classes.channels else missing
        else:
            words = b"" if classes.types == {bytes} else ""
            missing = words if classes.kinds == {"text"} else -1 if classes.kinds == {"numbers"} else None
            if classes.types in ({float}, {int, float}):
                missing = np.nan
            if missing not in classes.columns or missing is None:
                return missing
            problem = f"{missing!r} is a class here"
        if (columns < 0).any() or (classes.gaps and np.isin(columns, classes.gaps).any()):
            hint = ", or give the alphabet an `unknown`" * (classes.alphabet is not None)
            raise ValueError(f"a row has no class, and {problem}: pass `missing`{hint}")
        return missing

    def _columns(self, encoded: Any, axis: int, library: Library | None = None) -> Any:
        """Each row's column, or -1."""
        plan, options, dtype = self.plan, self.options, self.plan.on.dtype
        given_dtype = encoded.dtype if library is None else library.numpy_dtype(encoded.dtype)
        if plan.depth is None and options.smoothing is not None:
            plan = one_hot_plans(None, 1, *options._replace(depth=int(encoded.shape[axis]), axis=-1))
        if number_kind(dtype) not in ("bool", "int", "float") or plan.on < plan.off:
            # The largest value does not mark the class.
            on = plan.on[()] if library is None else library.item(plan.on, dtype)
            encoded, given_dtype, blanks = encoded == on, np.dtype(bool), [False, bool(plan.fill == plan.on)]
        else:
            # Scores in another dtype may hold a value as it was given, or as our dtype rounded it.
            given = [value for value in (options.off_value, options.fill_value) if value is not None]
            values = [plan.off.item(), plan.fill.item(), *(given if given_dtype != dtype else [])]
            blanks = [np.asarray(v).item() for v in values if given_dtype == dtype or _holds(given_dtype, v)]
        if plan.depth == 1:  # a row of one on value is never blank
            blanks = [value for value in blanks if value != (True if given_dtype.kind == "b" else plan.on)]
        if not blanks:
            return encoded.argmax(axis) if library is None else first_largest(library, encoded, axis)
        columns = from_one_hot(encoded, axis=axis, off_value=blanks[0])
        for blank in set(blanks[1:]) - {blanks[0]}:
            others = from_one_hot(encoded, axis=axis, off_value=blank)
            columns = columns | others  # they are equal, or one is -1
        return columns


def _holds(dtype: DType, value: Any) -> bool:
    try:
        as_item(value, dtype, "a value")
    except ValueError, OverflowError:
        return False
    return True


def _joined(characters: Array) -> Any:
    """A str for one sequence, and else an array of them."""
    characters = np.atleast_1d(characters)
    rows = characters.reshape(int(np.prod(characters.shape[:-1])), characters.shape[-1])
    if rows.dtype == "U1" and rows.size and rows.view(np.uint32).all():
        strings = rows.view(f"U{rows.shape[1]}")
    else:
        strings = exact_array(["".join(row) for row in rows.tolist()])
    return strings.item() if characters.ndim == 1 else strings.reshape(characters.shape[:-1])
