"""Options are a call's arguments as the user gave them. A plan is the checked form that the back ends take.

A plan depends on dtypes and ranks, never on sizes or values. The public functions pass the fields of the options one by
one and in this order, which is much quicker than building a tuple. `input_names` names a call's array arguments.
"""

from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from hotgather._rules import layout as layouts
from hotgather._rules.arguments import as_choice, as_count, as_flag, as_int
from hotgather._rules.bounds import Rule, rule_ignoring
from hotgather._rules.labels.classes import Classes, as_ignore_list
from hotgather._rules.labels.keys import is_missing
from hotgather._rules.memo import Memo
from hotgather._rules.types import Array, DeviceArray, DType, number_kind
from hotgather._rules.values import Defaults, as_item, complete_dtype, default_item, dtype_of

PYTHON_DTYPES = Defaults(float=np.dtype(np.float64), int=np.dtype(np.int64), complex=np.dtype(np.complex128))
_ENCODING_DTYPES = Defaults(float=np.dtype(np.float32), int=np.dtype(np.int64), complex=np.dtype(np.complex64))


class GatherOptions(NamedTuple):
    operation: str  # the name of the public function
    axis: Any
    batch_dims: object
    mode: object
    wrap_negative: object
    fill_value: object
    ignore_index: object = None

    @property
    def input_names(self) -> tuple[str, ...]:
        return "data", "indices"

    def is_coordinate_tuple(self, indices: object) -> bool:
        """Whether the indices are a tuple with an array for each coordinate. Other gathers read a tuple as a list."""
        return isinstance(indices, tuple) and self.operation == "gather_nd"


class OneHotOptions(NamedTuple):
    multi: bool
    depth: Any
    axis: Any
    on_value: object
    off_value: object
    dtype: Any
    mode: object
    wrap_negative: object
    ignore_index: object
    fill_value: object
    classes: Classes | None
    sparse: object
    defaults: Defaults
    length: object = None
    smoothing: Any = None

    @property
    def input_names(self) -> tuple[str, ...]:
        return ("indices",)


class DecodeOptions(NamedTuple):
    axis: Any
    off_value: object
    missing: object

    @property
    def input_names(self) -> tuple[str, ...]:
        return ("encoded",)


type Options = GatherOptions | OneHotOptions | DecodeOptions


class GatherPlan(NamedTuple):
    layout: layouts.Layout
    rule: Rule
    fill: Array  # a 0-d array of the data's dtype


class OneHotPlan(NamedTuple):
    multi: bool
    depth: int | None
    axis: int
    rule: Rule
    classes: Classes | None
    sparse: bool
    # 0-d arrays of the result's dtype
    on: Array
    off: Array
    fill: Array
    length: int | str | None = None


class DecodePlan(NamedTuple):
    axis: int
    off: Array
    missing: int


class FillPlan(NamedTuple):
    fill: Array


type Plan = GatherPlan | OneHotPlan | DecodePlan | FillPlan


def _plan_gather(dtype: DType, data_ndim: int, index_ndim: int, coordinates: int, *given: Any) -> GatherPlan:
    """`coordinates` is the size of the last axis of the indices. Only `gather_nd` uses it."""
    options = GatherOptions(*given)
    if options.operation == "gather":
        layout = layouts.gather(data_ndim, index_ndim, options.axis, options.batch_dims)
    elif options.operation == "gather_nd":
        layout = layouts.gather_nd(data_ndim, index_ndim, coordinates, options.batch_dims)
    else:
        pairing = "crop" if options.operation == "gather_elements" else "broadcast"
        layout = layouts.elementwise(data_ndim, index_ndim, options.axis, pairing)

    if dtype.kind in "SU" and dtype.itemsize == 0:
        raise TypeError(f"data has dtype {dtype}, whose strings have no width: NumPy cannot make such a result")
    mode = as_choice(options.mode, "mode", ("raise", "fill", "clip", "wrap"))
    wrap = mode == "raise" if options.wrap_negative is None else as_flag(options.wrap_negative, "wrap_negative")
    rule = rule_ignoring(mode, wrap, [as_int(index, "ignore_index") for index in as_ignore_list(options.ignore_index)])
    if mode == "fill" or options.ignore_index is not None:
        return GatherPlan(layout, rule, _given_or_default(options.fill_value, 0, dtype, "fill_value"))
    if options.fill_value is not None:
        raise ValueError(f'fill_value would never be used with mode="{mode}": pass mode="fill" or ignore_index')
    return GatherPlan(layout, rule, np.zeros((), dtype))


def _plan_one_hot(out_dtype: DType | None, index_ndim: int, *given: Any) -> OneHotPlan:
    options = OneHotOptions(*given)
    classes, rule = options.classes, _label_rule(options)
    if classes is not None and options.depth is not None:
        raise ValueError("pass depth or classes, not both: the classes decide the depth")
    length = as_length(options)
    has_blanks = length is not None or (classes is not None and classes.alphabet and classes.alphabet.unknown)
    if options.fill_value is not None and rule.mode != "fill" and options.ignore_index is None and not has_blanks:
        raise ValueError('fill_value would never be used: pass mode="fill" or ignore_index')
    depth = options.depth if classes is None else classes.depth
    depth = None if depth is None else as_count(depth, "depth")
    if options.smoothing is not None:
        options = _with_smoothing(options, depth)

    dtype = _result_dtype(options, out_dtype)
    if options.smoothing is not None and number_kind(dtype) not in ("float", "complex"):
        raise TypeError(f"smoothing needs a float dtype, not {dtype}")
    on = _given_or_default(options.on_value, 1, dtype, "on_value")
    off = _given_or_default(options.off_value, 0, dtype, "off_value")
    plan = OneHotPlan(
        multi=options.multi,
        depth=depth,
        axis=layouts.class_axis(index_ndim, options.axis, options.multi),
        rule=rule,
        classes=classes,
        sparse=as_flag(options.sparse, "sparse"),
        on=on,
        off=off,
        fill=off if options.fill_value is None else as_item(options.fill_value, dtype, "fill_value"),
        length=length,
    )
    if plan.sparse:
        if dtype.kind not in "biufc" or dtype.char == "e" or dtype.isbuiltin == 2 or not dtype.isnative:
            raise TypeError(f"SciPy's sparse arrays cannot hold dtype {dtype}")
        if plan.off != 0 or plan.fill != 0:
            raise ValueError("sparse=True stores only the on values, so off_value and fill_value must be zero")
    return plan


def _given_or_default(value: object, default: int, dtype: DType, name: str) -> Array:
    return default_item(default, dtype, name) if value is None else as_item(value, dtype, name)


def _label_rule(options: OneHotOptions) -> Rule:
    mode = as_choice(options.mode, "mode", ("raise", "fill"))
    wrap_negative = as_flag(options.wrap_negative, "wrap_negative")
    if options.classes is not None:
        if wrap_negative:
            raise ValueError("wrap_negative has no meaning with classes, whose labels are not positions")
        classes, ignored = options.classes, options.classes.ignored(options.ignore_index)
        if classes.table is None:
            return Rule(mode)  # the labels are looked up before a kernel sees them
        return rule_ignoring(mode, False, [_ignored_index(key) for key in ignored], classes.table, classes.low)
    labels = as_ignore_list(options.ignore_index)
    return rule_ignoring(mode, wrap_negative, [None if is_missing(x) else as_int(x, "ignore_index") for x in labels])


def _ignored_index(key: object) -> int | None:
    if key is None:
        return None
    return int(key) if isinstance(key, bool) else as_int(key, "ignore_index")


def as_length(options: OneHotOptions) -> int | str | None:
    if options.length is None:
        return None
    if options.classes is None or options.classes.alphabet is None:
        raise ValueError("length pads sequences, so classes must be a string or an Alphabet")
    if isinstance(options.length, str):
        return as_choice(options.length, "length, as a string,", ("longest",))
    return as_count(options.length, "length")


def _with_smoothing(options: OneHotOptions, depth: int | None) -> OneHotOptions:
    """Set the on and off values that `smoothing` stands for. Until the depth is known, they are placeholders."""
    smoothing = options.smoothing
    if isinstance(smoothing, bool | np.bool_) or not isinstance(smoothing, Real):
        raise TypeError(f"smoothing must be a number, not {smoothing!r}")
    if not 0 <= float(smoothing) <= 1:
        raise ValueError(f"smoothing must be from 0 to 1, not {smoothing}")
    if options.on_value is not None or options.off_value is not None:
        raise ValueError("pass smoothing, or on_value and off_value, not both")
    on, off = smoothed_values(float(smoothing), depth or 1)
    return options._replace(
        on_value=on, off_value=off, fill_value=0.0 if options.fill_value is None else options.fill_value
    )


def smoothed_values(smoothing: float, depth: DeviceArray | int) -> tuple[DeviceArray | float, DeviceArray | float]:
    off = smoothing / depth
    return 1 - smoothing + off, off


def _result_dtype(options: OneHotOptions, out_dtype: DType | None) -> DType:
    values = [value for value in (options.on_value, options.off_value) if value is not None]
    if options.dtype is not None:
        dtype = np.dtype(options.dtype)
    elif out_dtype is not None:
        return out_dtype
    else:
        dtype = dtype_of(values, options.defaults, _ENCODING_DTYPES)
        if dtype.kind in "SU" and not any(hasattr(value, "dtype") for value in values):
            dtype = np.dtype(dtype.kind)  # so that it also makes room for the fill value
    return complete_dtype(dtype, values if options.fill_value is None else [*values, options.fill_value])


def _plan_decode(dtype: DType, ndim: int, axis: object, off_value: object, missing: object) -> DecodePlan:
    if number_kind(dtype) not in ("bool", "int", "float"):
        raise TypeError(f"encoded must hold bools, integers or floats, which have a largest value, not {dtype}")
    missing = int(as_item(as_int(missing, "missing"), np.dtype(np.int64), "missing"))
    return DecodePlan(layouts.as_axis(axis, ndim), as_item(off_value, dtype, "off_value"), missing)


def _plan_fill(value: object, dtype: DTypeLike | None, defaults: Defaults) -> FillPlan:
    chosen = dtype_of([value], defaults, PYTHON_DTYPES) if dtype is None else np.dtype(dtype)
    return FillPlan(as_item(value, complete_dtype(chosen, [value]), "the fill value"))


fill_plans = Memo(_plan_fill, result_dtype=lambda plan: plan.fill.dtype)
decode_plans = Memo(_plan_decode)
gather_plans = Memo(_plan_gather)
one_hot_plans = Memo(_plan_one_hot, result_dtype=lambda plan: plan.on.dtype)
