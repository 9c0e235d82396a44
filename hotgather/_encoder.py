"""A one-hot encoding that is configured once."""

from collections.abc import Iterable
from copy import copy, deepcopy
from types import GenericAlias
from typing import Any, NoReturn

import numpy as np

from hotgather import shapes
from hotgather._adapters.convert import plain_options, plain_value, read_array
from hotgather._adapters.dispatch import dispatch_one_hot
from hotgather._decoder import Decoder
from hotgather._functions import Encoder, read_classes
from hotgather._host import kernels
from hotgather._rules.arguments import as_flag
from hotgather._rules.arrays import as_array, first_leaf
from hotgather._rules.dynamo import outside_compiler
from hotgather._rules.labels.alphabets import Alphabet
from hotgather._rules.layout import MAX_RANK
from hotgather._rules.plans import DecodeOptions, OneHotOptions, OneHotPlan, one_hot_plans
from hotgather._rules.types import DType, OneHotMode, Size
from hotgather._rules.values import Defaults, current_defaults

_VERSION = 2  # of the pickled state
_NO_DEFAULTS = Defaults()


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
        ignore_index: A label, or several, that gives a row of `fill_value` in either mode. `np.nan` stands for missing
            labels.
        fill_value: The value for `ignore_index` and mode="fill". The default is `off_value`.
        classes: In place of `depth`. A list, or a mapping to columns, makes any hashable value a label. A string or an
            `Alphabet` makes each character one. Integer tuples are colours, along the last axis of the labels.
        length: With an alphabet, the length to pad every string to with rows of `fill_value`, or "longest".
        smoothing: The share of each row that is spread over all classes, as in PyTorch's `label_smoothing`. It replaces
            the on and off values, and `fill_value` then defaults to zero.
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

    __slots__ = ("__weakref__", "_missing", "_plan")
    _plan: OneHotPlan
    _missing: object  # the default `missing` of `decode`, which only an encoder pickled by 0.1 has
    __class_getitem__: Any = classmethod(GenericAlias)  # the stub makes it generic

    # `torch.compile` fails on an `__init__` that is `outside_compiler`, so `_configure` does the work.
    def __init__(
        self,
        depth: int | None = None,
        *,
        axis: int | str = -1,
        on_value: object = None,
        off_value: object = None,
        dtype: object = None,
        mode: OneHotMode = "raise",
        wrap_negative: bool = False,
        ignore_index: object = None,
        fill_value: object = None,
        classes: Any = None,
        length: int | str | None = None,
        smoothing: float | None = None,
        sparse: bool = False,
    ) -> None:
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
            classes=classes,
            length=length,
            smoothing=smoothing,
            sparse=sparse,
            defaults=_NO_DEFAULTS,
        )
        _configure(self, given)

    @property
    def classes(self) -> object:
        """The classes as a new list or dict, or as an `Alphabet`; or None if labels are class numbers.

        Example:
            >>> import hotgather as hg
            >>> hg.OneHot(classes=("cat", "dog")).classes
            ['cat', 'dog']
        """
        return None if self._plan.classes is None else self._plan.classes.as_argument()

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
    def dtype(self) -> DType:
        """The dtype of every result.

        Example:
            >>> import hotgather as hg
            >>> hg.OneHot(3).dtype
            dtype('float32')
        """
        return self._plan.on.dtype

    @outside_compiler
    def output_shape(self, shape: Iterable[Size]) -> tuple[Size, ...]:
        """Return the shape of the result, with no data.

        Args:
            shape: The shape of the labels. A size is an int, a name such as "batch", or None if it is unknown.
                Colours have their channels last. With `length`, it is the shape of the array of strings.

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
        axis, classes, length = self._options.axis, self._plan.classes, self._plan.length
        sizes = shapes.one_hot(shape, self.depth)[:-1]
        if classes is not None and classes.channels:
            sizes = sizes[:-1]
        elif length is not None:
            sizes = (*sizes, None if length == "longest" else length)
        return shapes.one_hot(sizes, self.depth, -1 if isinstance(axis, str) else axis)  # a named axis goes last

    @outside_compiler
    def decode(self, encoded: object, *, missing: object = None, join: bool = False) -> object:
        """Return the labels of an encoding, or of scores for its classes.

        Each row gives one label. If several values are equally large, as in a result of `multi_hot`, the first wins.
        For every label of such a row, use `np.nonzero`, or `MultiLabelBinarizer.inverse_transform` of scikit-learn.

        Args:
            encoded: An array, dense or sparse, with a column for each class. The columns of a DataFrame, and the
                labelled class dimension of a DataArray, are matched by name.
            missing: The result for a row that is all `off_value` or all `fill_value`. The default is `ignore_index` if
                there is one, else an alphabet's first unknown character, else -1, or "" for words.
            join: With an alphabet, join the characters along the last axis into a string for each sequence.

        Returns:
            The label of each row's largest value: an array without the class axis, or a scalar for a single row. Where
            labels share a column, the first stands for them all.

        Raises:
            ValueError: The columns differ from the classes in number or names, or a row needs a default `missing` and
                there is none, or it is a class.
            TypeError: `encoded` has the wrong type or dtype, or cannot be used on its device or in a trace.
            numpy.exceptions.AxisError: `encoded` has too few axes for the encoder's `axis`.

        Example:
            >>> import hotgather as hg
            >>> encoder = hg.OneHot(classes="ACGT", mode="fill")
            >>> encoder.decode(encoder("GAN"), missing="?").tolist()
            ['G', 'A', '?']
        """
        missing = self._missing if missing is None else plain_value(missing, "missing")
        decoder = Decoder(self._plan, self._options, as_flag(join, "join"))
        return decoder.decode(encoded, None, DecodeOptions(self._options.axis, off_value=None, missing=missing))

    def _arguments(self) -> dict[str, object]:
        """The public arguments that make an equal encoder."""
        options = self._options._asdict() | {"classes": self.classes}
        return {name: value for name, value in options.items() if name not in ("multi", "defaults")}

    def __getstate__(self) -> dict[str, object]:
        origin = 1 if isinstance(self, _FromVersion1) else _VERSION
        return {"version": _VERSION, "arguments": self._arguments(), "missing": self._missing, "origin": origin}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "version" not in state:
            state = _from_version_1(state)
        if state["version"] > _VERSION:
            raise ValueError(f"this OneHot was stored in format {state['version']}, by a later hotgather: upgrade it")
        OneHot.__init__(self, **state["arguments"])
        object.__setattr__(self, "_missing", state["missing"])
        if state["origin"] == 1 and type(self) is OneHot:
            object.__setattr__(self, "__class__", _FromVersion1)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, OneHot):
            return NotImplemented
        return self is other or self._equality_key() == other._equality_key()

    def __hash__(self) -> int:
        # `torch.compile` hashes and prints an encoder that it meets inside `__init__`, before it has a plan.
        return hash((self.depth, self.dtype)) if hasattr(self, "_plan") else 0

    def _equality_key(self) -> tuple[object, ...]:
        """Everything that affects results, so that encoders which behave alike are equal however they were written."""
        plan, options, classes, rule = self._plan, self._options, self._plan.classes, self._plan.rule
        items = [item.tolist() if item.dtype.hasobject else item.tobytes() for item in (plan.on, plan.off, plan.fill)]
        labels: tuple[object, ...]
        if classes is None:
            labels = rule.ignore, rule.extra_ignored, rule.ignores_missing
        else:
            labels = classes.ignored(options.ignore_index), classes.alphabet, classes.columns, classes.first_labels
        layout = plan.depth, options.axis, plan.length, plan.sparse
        return layout, self.dtype, items, options.smoothing or 0, rule.mode, rule.wrap_negative, labels, self._missing

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a OneHot is immutable: make a new one")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("a OneHot is immutable: make a new one")

    def __repr__(self) -> str:
        if not hasattr(self, "_plan"):
            return object.__repr__(self)
        defaults = {"axis": -1, "mode": "raise", "wrap_negative": False, "sparse": False}
        given = [
            f"{name}={value!r}"
            for name, value in self._arguments().items()
            if value is not None and (name not in defaults or value != defaults[name])
        ]
        return f"OneHot({', '.join(given)})"


OneHot.__module__ = "hotgather"  # so that pickles name the public path


@outside_compiler
def _configure(encoder: OneHot, given: OneHotOptions) -> None:
    """Check the options, settle the dtype and copy the values."""
    classes = None if given.classes is None else read_classes(given.classes)
    given = given._replace(classes=classes, defaults=current_defaults.get())
    options = OneHotOptions._make(map(_snapshot, plain_options(given)))
    if isinstance(options.ignore_index, list | set):
        options = options._replace(ignore_index=deepcopy(options.ignore_index))
    # The labels' rank is not known yet, so check against the largest. An adapter resolves an axis's name.
    axis = -1 if isinstance(options.axis, str) else options.axis
    plan = one_hot_plans(None, MAX_RANK - 1, *options._replace(axis=axis))
    fixed = options._replace(depth=plan.depth if classes is None else None, dtype=plan.on.dtype, defaults=_NO_DEFAULTS)
    object.__setattr__(encoder, "_options", fixed)
    object.__setattr__(encoder, "_plan", plan)
    object.__setattr__(encoder, "_missing", None)


def _snapshot(value: object) -> object:
    """Copy an array, so that the caller cannot change the encoder by writing to it later."""
    value = read_array(value, "a value")
    if hasattr(value, "__array__") and not isinstance(value, type) and (array := as_array(value, "a value")).ndim == 0:
        return array.copy() if array.dtype.kind in "SUV" or not array.dtype.isnative else array[()]
    return copy(value) if isinstance(value, np.ndarray) else value


class _FromVersion1(OneHot):
    """An encoder pickled by 0.1, which keeps two behaviours of that version.

    A categorical with `depth` categories is encoded by its codes. With an alphabet, any integers are character codes.
    """

    __slots__ = ()

    @outside_compiler
    def __call__(self, indices: Any, *, out: object = None) -> Any:
        options = self._options
        if options.classes is None and type(indices) is not np.ndarray:
            is_frame = hasattr(indices, "iloc") and indices.ndim == 2
            dtypes: Iterable[Any] = indices.dtypes if is_frame else [getattr(indices, "dtype", "")]
            if {len(dtype.categories) if str(dtype) == "category" else -1 for dtype in dtypes} == {self.depth}:
                options = options._replace(depth=None)
        elif options.classes is not None and options.classes.alphabet is not None:
            is_int_list = isinstance(first_leaf(indices, "indices"), int | np.integer | range)
            is_int_column = hasattr(indices, "iloc") and np.asarray(indices).dtype.kind in "iu"
            if is_int_list or is_int_column:
                indices = np.array(indices)
        return kernels.active.one_hot_shortcut(one_hot_plans, dispatch_one_hot, indices, out, options)

    def __reduce__(self) -> tuple[object, ...]:
        return OneHot, (), self.__getstate__()


def _from_version_1(arguments: dict[str, Any]) -> dict[str, Any]:
    """Convert the state that 0.1 pickled, in which `classes` is always a dict.

    That version treated classes of single characters as an alphabet, and also matched bytes with text as Latin-1.
    """
    classes, missing = arguments["classes"] or {}, None
    words = [label for label in classes if isinstance(label, str)]
    latin = {word: word.encode("latin-1") for word in words if "\x80" <= max(word, default="") <= "\xff"}
    ignored = arguments["ignore_index"]
    if words and isinstance(ignored, bytes):
        ignored = ignored.decode("latin-1")
    if words and set(map(len, words)) == {1}:
        classes = Alphabet({latin.get(word, word): column for word, column in classes.items()})
        missing = "" if ignored is None else None
    else:
        classes |= {alias: classes[word] for word, alias in latin.items()}
    arguments = arguments | {"classes": classes or None, "ignore_index": ignored}
    return {"version": _VERSION, "arguments": arguments, "missing": missing, "origin": 1}
