"""The gradient of a gather that our kernels run. It is made of PyTorch's operators, so it has a gradient too."""

import math

import numpy as np
import torch
from torch import Tensor

from hotgather._adapters.base import Run, parts_of
from hotgather._adapters.torch.device import TorchLibrary
from hotgather._adapters.torch.dtypes import HALVES, numpy_dtype, tensor_of, to_array
from hotgather._adapters.torch.recording import is_recording
from hotgather._array_api.gather import aligned, is_one_take, keys_for
from hotgather._array_api.positions import either
from hotgather._host.rows import full
from hotgather._rules.gather_shapes import GatherShapes, gather_shapes
from hotgather._rules.layout import Layout
from hotgather._rules.plans import GatherOptions
from hotgather._rules.torch_internals import look_up
from hotgather._rules.types import Array

_has_storage = look_up(torch, "has_storage")
_CPU = TorchLibrary(torch.device("cpu"))
_LARGE = 2**18  # elements, from which our fill of recycled memory beats PyTorch's


class Gather(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(
        context: torch.autograd.function.FunctionCtx,
        data: Tensor,
        run: Run,
        table: Array,
        indices: Array | tuple[Array, ...],
        given: object,
        options: GatherOptions,
    ) -> Tensor:
        """`table` and `indices` are NumPy's forms of `data` and of the indices that were `given`."""
        result = tensor_of(np.asarray(run(table, indices, None, options)))
        context.shapes = gather_shapes(table.dtype, table.shape, indices, options)
        context.run, context.options = run, options
        # Autograd notices a later write to a tensor. Any other indices are copied.
        if type(given) is Tensor:
            context.save_for_backward(given)
            context.indices = None
        else:
            copies = tuple(part.copy() for part in parts_of(indices))
            context.indices = copies if isinstance(indices, tuple) else copies[0]
        return result

    @staticmethod
    def backward(context: torch.autograd.function.FunctionCtx, gradient: Tensor) -> tuple[Tensor | None, ...]:
        indices = to_array(context.saved_tensors[0]) if context.indices is None else context.indices
        shapes: GatherShapes = context.shapes
        layout = shapes.plan.layout
        pairs = zip(shapes.coordinates(indices), layout.indexed, strict=True)
        positions = [_positions(context.run, each, shapes.data_shape[axis], shapes) for each, axis in pairs]
        # Autograd casts the sum back. In half precision it would stall: in bfloat16, 256 + 1 is 256.
        gradient = gradient.float() if gradient.dtype in HALVES else gradient
        rule, total = shapes.plan.rule, _zeros(gradient, shapes.data_shape)
        if not total.numel():
            return total, *[None] * 5
        if rule.mode == "fill" or rule.ignore is not None:
            gradient = torch.where(aligned(either(*(each < 0 for each in positions)), layout.axes), 0, gradient)
            positions = [each.clip(min=0) for each in positions]
        _add_at(total, positions, layout, gradient)
        return total, *[None] * 5


def _positions(run: Run, indices: Array, size: int, shapes: GatherShapes) -> Tensor:
    """The forward pass has checked them. -1 stands for the fill value."""
    rule = shapes.plan.rule
    if rule.mode == "raise" and rule.ignore is None and not rule.wrap_negative:
        return torch.from_numpy(np.require(indices, np.int64, ["C", "W"]))
    ignored = None if rule.ignore is None else (rule.ignore, *rule.extra_ignored)
    fill = -1 if rule.mode == "fill" or ignored else None
    options = GatherOptions("gather", 0, 0, rule.mode, rule.wrap_negative, fill, ignored)
    return torch.from_numpy(np.asarray(run(np.arange(size, dtype=np.int64), indices, None, options)))


def _zeros(gradient: Tensor, shape: tuple[int, ...]) -> Tensor:
    # A gradient that is batched, as for a Jacobian, has no storage. Its zeros must be batched too.
    if math.prod(shape) < _LARGE or is_recording(gradient) or not _has_storage(gradient):
        return gradient.new_zeros(shape)
    return tensor_of(full(shape, np.zeros((), numpy_dtype(gradient.dtype))))


def _add_at(total: Tensor, positions: list[Tensor], layout: Layout, gradient: Tensor) -> None:
    """Add each element of the gradient to the element of `total` that it was gathered from."""
    axis, sizes, shape = layout.indexed[0], tuple(total.shape), tuple(gradient.shape)
    if layout.pairing != "equal" and all(shape[at] <= size for at, size in enumerate(sizes) if at != axis):
        total.scatter_add_(axis, positions[0].expand(shape), gradient)
    elif layout.pairing == "equal" and is_one_take(layout):
        rows = (*sizes[:axis], positions[0].numel(), *sizes[axis + 1 :])
        total.index_add_(axis, positions[0].reshape(-1), gradient.reshape(rows))
    else:
        keys = keys_for(_CPU, sizes, positions, layout, shape)
        offsets = sum(key * math.prod(sizes[at + 1 : len(keys)]) for at, key in enumerate(keys))
        flat_index, trailing = torch.as_tensor(offsets).reshape(-1), sizes[len(keys) :]
        total.view(-1, *trailing).index_add_(0, flat_index, gradient.reshape(len(flat_index), *trailing))
