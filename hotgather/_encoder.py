"""A one-hot encoding that is configured once."""

from collections.abc import Iterable
from copy import copy
from functools import partial
from types import GenericAlias
from typing import Any, NoReturn

import numpy as np

from hotgather import shapes
from hotgather._adapters.names import column_order
from hotgather._adapters.registry import adapter_for, plain_array, plain_options, plain_value, unwrap
from hotgather._adapters.scipy import is_sparse, sparse_columns
from hotgather._functions import Encoder, from_one_hot, gather, parsed
from hotgather._rules.arrays import as_array, exact_array
from hotgather._rules.dynamo import keep_dynamo_out
from hotgather._rules.labels.classes import Classes
from hotgather._rules.layout import MAX_RANK, as_axis
from hotgather._rules.plans import DecodeOptions, OneHotOptions, OneHotPlan, one_hot_plans
from hotgather._rules.types import Array, DType, OneHotMode, Size, number_kind
from hotgather._rules.values import Defaults, as_item, current_defaults


class OneHot(Encoder):
    """A one-hot encoding with its arguments checked and fixed, the dtype included. Call it on labels.

    It is immutable, picklable and safe to share between threads, so it serves as a data loader's transform.

    Args:
        depth: The number of classes. By default each call takes its largest label plus one.
        axis: Where the new class axis goes: last by default. For a DataArray it may be the new dimension's name.
        on_value: The value in a label's column. The default is one.
        off_value: The value in the other columns. The default is zero.
        dtype: The default is the dtype of the on and off values, else float32.
        mode: What a label out of range does: "raise" (the default), or give a row of `fill_value` ("fill").
        wrap_negative: Whether labels from `-depth` to -1 count from the end. By default they are out of range.
        ignore_index: A label that gives a row of `fill_value` in either mode.
        fill_value: The value for `ignore_index` and mode="fill". The default is `off_value`.
        classes: In place of `depth`: a sequence of labels, a string of one-character labels, or a mapping from label to
            column.
        sparse: Return a `scipy.sparse.csr_array`. The result must be 2-D, and its off value zero.

    Raises:
        ValueError: An option is invalid, or conflicts with another.
        TypeError: An option has the wrong type.
        OverflowError: The on, off or fill value is too large for the dtype.

    Example:
        >>> import hotgather as hg
        >>> encoder = hg.OneHot(classes=["cat", "dog"])
        >>> encoder(["dog", "cat"])
        array([[0., 1.],
               [1., 0.]], dtype=float32)
        >>> encoder.decode([[0.9, 0.1]]).tolist()
        ['cat']
    """

    __slots__ = ("_plan",)
    _plan: OneHotPlan
    __class_getitem__: Any = classmethod(GenericAlias)  # the stub makes it generic

    def __init__(
        self,
        depth: int | None = None,
        *,
        axis: int | str = -1,
        on_value: Any = None,
        off_value: Any = None,
        dtype: Any = None,
        mode: OneHotMode = "raise",
        wrap_negative: bool = False,
        ignore_index: int | str | None = None,
        fill_value: Any = None,
        classes: Any = None,
        sparse: bool = False,
    ) -> None:
        keep_dynamo_out()
        given = OneHotOptions(
            multi=False,
            depth=depth,
            axis=axis,
            on_value=on_value,
            off_value=off_value,
            dtype=dtype,
            mode=mode,
            wrap_negative=wrap_negative,
            ignore_index=ignore_index,
            fill_value=fill_value,
            classes=None if classes is None else parsed(classes),
            sparse=sparse,
            defaults=current_defaults.get(),
        )
        options = OneHotOptions._make(map(_snapshot, plain_options(given)))
        # The labels' rank is not known yet, so check against the largest. An adapter resolves an axis's name.
        plan = one_hot_plans(None, MAX_RANK - 1, *(options._replace(axis=-1) if isinstance(axis, str) else options))
        fixed = options._replace(
            depth=plan.depth if classes is None else None, dtype=plan.on.dtype, defaults=Defaults()
        )
        object.__setattr__(self, "_options", fixed)
        object.__setattr__(self, "_plan", plan)

    @property
    def depth(self) -> int | None:
        """The number of columns, or None if each call infers it.

        Example:
            >>> import hotgather as hg
            >>> hg.OneHot(classes="ACGT").depth
            4
        """
        return self._plan.depth

    @property
    def dtype(self) -> np.dtype[Any]:
        """The dtype of every result.

        Example:
            >>> import hotgather as hg
            >>> hg.OneHot(3).dtype
            dtype('float32')
        """
        return self._plan.on.dtype

    def output_shape(self, shape: Iterable[Size]) -> tuple[Size, ...]:
        """Return the shape of the result, with no data.

        Args:
            shape: The shape of the labels. A size is an int, a name such as "batch", or None if it is unknown.

        Returns:
            A tuple of sizes. That of the class axis is None if each call infers the depth.

        Raises:
            TypeError: `shape` is not a sequence of sizes.
            ValueError: A size is negative.
            numpy.exceptions.AxisError: `shape` has too few axes for the encoder's `axis`.

        Example:
            >>> import hotgather as hg
            >>> hg.OneHot(21, axis=1).output_shape(("batch", 32, 32))
            ('batch', 21, 32, 32)
        """
        axis = self._options.axis
        return shapes.one_hot(shape, self.depth, -1 if isinstance(axis, str) else axis)  # a named axis goes last

    def decode(self, encoded: Any, *, missing: Any = None) -> Any:
        """Return the labels of an encoding, or of scores for its classes.

        Args:
            encoded: An array, dense or sparse, with a column for each class. The columns of a DataFrame, and the
                labelled class dimension of a DataArray, are matched by name.
            missing: The result for a row that is all `off_value` or all `fill_value`. The default is `ignore_index` if
                there is one, else -1, or "" for text labels.

        Returns:
            The label of each row's largest value: an array without the class axis, or a scalar for a single row. Where
            labels share a column, the first stands for them all.

        Raises:
            ValueError: The columns differ from the classes in number or names, or a row needs the default `missing` and
                that is a class.
            TypeError: `encoded` has the wrong type or dtype, or is a tensor that requires grad or is not on the CPU.
            numpy.exceptions.AxisError: `encoded` has too few axes for the encoder's `axis`.

        Example:
            >>> import hotgather as hg
            >>> encoder = hg.OneHot(classes="ACGT", mode="fill")
            >>> encoder.decode(encoder("GAN"), missing="?").tolist()
            ['G', 'A', '?']
        """
        keep_dynamo_out()
        return self._decode(
            encoded, None, DecodeOptions(self._options.axis, off_value=None, missing=plain_value(missing, "missing"))
        )

    def _decode(self, encoded: Any, out: None, options: DecodeOptions, order: list[int] | None = None) -> Any:
        """`order` gives the place of each of our columns, where their names put them in another order."""
        classes, axis, missing = self._plan.classes, options.axis, options.missing
        if adapter := adapter_for(encoded):
            axis, names = adapter.class_axis(encoded, axis)
            order = order if names is None else column_order(names, classes)
            return adapter.serve(partial(self._decode, order=order), (encoded,), None, options._replace(axis=axis))
        if isinstance(names := getattr(encoded, "column_names", getattr(encoded, "columns", None)), list):
            order = column_order(names, classes)  # a table of Arrow or Polars
        if not is_sparse(encoded):
            encoded = encoded.toarray() if hasattr(encoded, "toarray") else plain_array(encoded, "encoded")
        number = as_axis(axis, encoded.ndim)
        found = encoded.shape[number]
        if self.depth not in (None, found):
            raise ValueError(f"encoded has {found} columns on axis {axis}, but this encoder has {self.depth}")
        if is_sparse(encoded):
            columns = sparse_columns(self._columns, encoded, number)
        else:
            columns = self._columns(encoded if order is None else gather(encoded, order, number), number)

        if missing is None and self._options.ignore_index is not None:
            missing = self._options.ignore_index if classes is None else classes.as_written(self._options.ignore_index)
        if classes is not None:
            return gather(_label_table(classes, missing, columns), columns)  # -1 counts from the end
        if missing in (None, -1):
            return columns
        blank = exact_array([found, missing])[1:].reshape(())
        return np.where(columns < 0, blank, columns)[()]

    def _columns(self, encoded: Array, axis: int) -> Any:
        """Each row's column, or -1."""
        plan, options = self._plan, self._options
        if number_kind(self.dtype) not in ("bool", "int", "float") or plan.on < plan.off:
            # The largest value does not mark the class.
            encoded, blanks = encoded == plan.on[()], [False, bool(plan.fill == plan.on)]
        else:
            # Scores in another dtype may hold a value as it was given, or as our dtype rounded it.
            given = [value for value in (options.off_value, options.fill_value) if value is not None]
            values = [plan.off.item(), plan.fill.item(), *(given if encoded.dtype != self.dtype else [])]
            blanks = [np.asarray(v).item() for v in values if encoded.dtype == self.dtype or _holds(encoded.dtype, v)]
        if self.depth == 1:  # a row of one on value is never blank
            blanks = [value for value in blanks if value != (True if encoded.dtype == bool else plan.on)]
        if not blanks:
            return encoded.argmax(axis)
        columns = from_one_hot(encoded, axis=axis, off_value=blanks[0])
        for blank in set(blanks[1:]) - {blanks[0]}:
            columns = (columns + 1) * (from_one_hot(encoded, axis=axis, off_value=blank) >= 0) - 1
        return columns

    def _arguments(self) -> dict[str, Any]:
        """The public arguments that make an equal encoder."""
        options, classes = self._options, self._plan.classes
        arguments = {name: getattr(options, name) for name in options._fields if name not in ("multi", "defaults")}
        return arguments | {"classes": None if classes is None else dict(classes.columns)}

    def __getstate__(self) -> dict[str, Any]:
        return self._arguments()

    def __setstate__(self, arguments: dict[str, Any]) -> None:
        OneHot.__init__(self, **arguments)

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        raise AttributeError("a OneHot is immutable: make a new one")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("a OneHot is immutable: make a new one")

    def __repr__(self) -> str:
        unset = {"axis": -1, "mode": "raise", "wrap_negative": False, "sparse": False}
        given = (
            f"{k}={v!r}" for k, v in self._arguments().items() if v is not None and (k not in unset or v != unset[k])
        )
        return f"OneHot({', '.join(given)})"


OneHot.__module__ = "hotgather"  # so that pickles name the public path


def _snapshot(value: Any) -> Any:
    """A value that later writes by the caller cannot reach."""
    value = unwrap(value, "a value")
    if hasattr(value, "__array__") and not isinstance(value, type) and (array := as_array(value, "a value")).ndim == 0:
        return array.copy() if array.dtype.kind in "SUV" or not array.dtype.isnative else array[()]
    return copy(value) if isinstance(value, np.ndarray) else value


def _holds(dtype: DType, value: Any) -> bool:
    try:
        as_item(value, dtype, "a value")
    except (ValueError, OverflowError):
        return False
    return True


def _label_table(classes: Classes, missing: Any, columns: Any) -> Array:
    """The label of each column, and then `missing`."""
    if missing is None:
        missing = "" if classes.is_text else -1
        if missing in classes.columns and (columns < 0).any():
            raise ValueError(f"a row has no class, and {missing!r} is a class here: pass `missing`")
    first = classes.first_labels()
    return exact_array([*(first.get(column, missing) for column in range(classes.depth)), missing])
