"""The `Backend` that runs on the operators of an array library."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from hotgather._array_api import decode, gather, one_hot
from hotgather._array_api.library import Library
from hotgather._array_api.positions import (
    IndexValues,
    Mask,
    as_index_values,
    clipped,
    either,
    is_empty,
    looked_up,
    resolve,
)
from hotgather._host.labels import find_label_error
from hotgather._rules.bounds import Rule
from hotgather._rules.device import DeviceBackend
from hotgather._rules.gather_shapes import GatherShapes
from hotgather._rules.index_errors import make_index_error
from hotgather._rules.labels.keys import COLUMN_RULES
from hotgather._rules.plans import DecodePlan, OneHotOptions, OneHotPlan, smoothed_values
from hotgather._rules.types import Array, DeviceArray, Shape, number_kind

# What a check looks for, as a graph's own error says it.
BAD_INDEX, EMPTY_AXIS = "an index is out of range", "an index points into an empty axis"
BAD_LABEL, BAD_FLOAT_LABEL = "a label is out of range", "a float label is out of range or not whole"


@dataclass
class DeviceLabels:
    array: DeviceArray  # as it was given, for errors
    shape: Shape
    values: IndexValues
    are_checked: bool = False  # the wait for the largest label has already shown that none is bad


class ArrayApiBackend(DeviceBackend[Library]):
    def read_labels(self, value: object, options: OneHotOptions) -> DeviceLabels:
        array = self.read_label_array(value, options)
        return DeviceLabels(array, tuple(array.shape), as_index_values(self.context, array))

    def largest_label(self, labels: DeviceLabels, rule: Rule) -> int:
        library = self.context
        extremes = library.read_numbers(one_hot.extremes(library, labels.values, rule))
        if extremes is None:
            raise TypeError("the labels are being traced, so the largest is not known: pass depth")
        largest, least, has_fraction = extremes
        if not library.is_symbolic(largest):
            least_allowed = -(largest + 1) if rule.wrap_negative else 0
            labels.are_checked = not has_fraction and (rule.mode == "fill" or least >= least_allowed)
        return largest

    def one_hot(
        self, labels: DeviceLabels, options: OneHotOptions, plan: OneHotPlan, shape: Shape, out: DeviceArray | None
    ) -> DeviceArray:
        library, depth = self.context, shape[plan.axis]
        values, rule = labels.values, plan.rule
        if plan.classes is not None:
            values = looked_up(library, values, plan.classes.keys(plan.classes.ignored(options.ignore_index)))
            rule = COLUMN_RULES[rule.mode]

        def make_error() -> Exception:
            return find_label_error(library.to_numpy(labels.array), options, plan, int(depth))

        columns, missing, bad = resolve(library, values, depth, rule)
        if bad is not None and not labels.are_checked:
            problem = BAD_LABEL if values.fractional is None else BAD_FLOAT_LABEL
            columns = library.check(columns, bad, make_error, problem)

        if options.smoothing is not None and plan.depth is None:  # the depth is a symbol, so the graph divides by it
            divisor = library.item(depth, np.dtype(np.float64)) if library.owns(depth) else depth
            on, off = (library.item(x, plan.on.dtype) for x in smoothed_values(float(options.smoothing), divisor))
        else:
            on, off = self._value("on_value", plan.on), self._value("off_value", plan.off)
        fill = None if plan.fill is plan.off else self._value("fill_value", plan.fill)
        if plan.multi:
            return one_hot.multi_hot(library, columns, missing, depth, on, off, fill)
        return one_hot.one_hot(library, columns, missing, depth, plan.axis, on, off, fill)

    def gather(
        self,
        data: DeviceArray,
        indices: DeviceArray | Array | tuple[DeviceArray | Array, ...],
        shapes: GatherShapes,
        shape: Shape,
        out: DeviceArray | None,
    ) -> DeviceArray:
        library, plan = self.context, shapes.plan
        sizes = [data.shape[axis] for axis in plan.layout.indexed]
        parts = indices if isinstance(indices, tuple) else (indices,)
        if isinstance(parts[0], np.ndarray) and all(isinstance(size, int) for size in sizes):
            positions, missing = self._resolve_on_host(cast("Array | tuple[Array, ...]", indices), shapes)
        else:
            coordinates: Sequence[DeviceArray] = self.upload_indices(parts)
            if plan.layout.packed and not isinstance(indices, tuple):
                coordinates = library.unstack(coordinates[0])
            positions, missing = self._resolve_on_device(coordinates, sizes, shapes)

        if any(map(is_empty, sizes)):  # there is nothing to take, so every index is missing
            fill = self._value("fill_value", plan.fill)
            return library.where(library.xp.broadcast_to(library.item(True, np.dtype(bool)), shape), fill, fill)
        result = gather.gather(library, data, positions, plan.layout, shape)
        if missing is None:
            return result
        return library.where(gather.aligned(missing, plan.layout.axes), self._value("fill_value", plan.fill), result)

    def decode(self, encoded: DeviceArray, plan: DecodePlan) -> DeviceArray:
        return decode.decode(self.context, encoded, plan)

    def _resolve_on_host(
        self, indices: Array | tuple[Array, ...], shapes: GatherShapes
    ) -> tuple[list[DeviceArray], Mask]:
        """The positions along each indexed axis, all in range; and a mask of the missing indices, if there are any."""
        library, positions = self.context, shapes.positions(indices)
        missing = np.asarray(np.any([each < 0 for each in positions], axis=0))
        on_device = [library.from_numpy(np.asarray(each.clip(0), library.index_dtype)) for each in positions]
        return on_device, library.from_numpy(missing) if missing.any() else None

    def _resolve_on_device(
        self, coordinates: Sequence[DeviceArray], sizes: list[int], shapes: GatherShapes
    ) -> tuple[list[DeviceArray], Mask]:
        """The same as `_resolve_on_host`. The mask is None only if the options allow no missing index."""
        library, plan = self.context, shapes.plan
        positions, missing, bad = [], None, None
        for coordinate, size in zip(coordinates, sizes, strict=True):
            resolved = resolve(library, as_index_values(library, coordinate), size, plan.rule)
            positions.append(clipped(library, resolved.positions, size))
            missing, bad = either(missing, resolved.missing), either(bad, resolved.bad)

        def make_error() -> Exception:
            return make_index_error(tuple(map(int, shapes.data_shape)), list(map(library.to_numpy, coordinates)), plan)

        if bad is not None:
            problem = EMPTY_AXIS if any(map(is_empty, sizes)) else BAD_INDEX
            positions[0] = library.check(positions[0], bad, make_error, problem)
        return positions, missing

    def _value(self, name: str, planned: Array) -> DeviceArray:
        """The on, off or fill value as a 0-d array of the result's dtype."""
        if (value := self.device_values.get(name)) is None:
            return self.context.item(planned, planned.dtype)
        # A value on the device cannot be checked, so its dtype must be safe. A float dtype may round any real number.
        given = self.dtype_of(value)
        may_round = number_kind(planned.dtype) == "float" and number_kind(given) != "complex"
        if not may_round and not np.can_cast(given, planned.dtype):
            raise TypeError(f"{name} has dtype {given}, whose values dtype {planned.dtype} may not hold: cast it")
        return self.context.item(value, planned.dtype)
