"""PyTorch's own operators, for tensors that are on a device or being traced."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hotgather._adapters.torch.dtypes import HALVES, numpy_dtype, tensor_of, to_array, torch_dtype
from hotgather._adapters.torch.recording import (
    builds_a_graph,
    in_transform,
    is_fake,
    is_recorded,
    jit_is_tracing,
    needs_grad,
)
from hotgather._array_api.library import Library
from hotgather._array_api.positions import clipped, is_empty
from hotgather._rules.torch_internals import look_up
from hotgather._rules.types import Array, DType

_without_transforms = look_up(torch, "without_transforms")
_assert_async = look_up(torch, "assert_async")
_check = look_up(torch, "check")
_SIGNED = {torch.uint16: torch.int16, torch.uint32: torch.int32, torch.uint64: torch.int64}
_SYMBOLS = {torch.SymInt: int, torch.SymFloat: float, torch.SymBool: bool}


class TorchLibrary(Library):
    """PyTorch spells the rest as the standard does."""

    index_dtype = np.dtype(np.int64)

    def __init__(self, device: torch.device) -> None:
        super().__init__(torch, device)

    def owns(self, value: object) -> bool:
        return isinstance(value, Tensor)

    def running(self) -> AbstractContextManager[object]:
        return _without_tracer_warnings() if jit_is_tracing() else nullcontext()

    def numpy_dtype(self, dtype: torch.dtype) -> DType:
        return numpy_dtype(dtype)

    def own_dtype(self, dtype: DType) -> torch.dtype:
        if (own := torch_dtype(dtype)) is None:
            raise TypeError(f"a PyTorch tensor cannot hold dtype {dtype}: pass another dtype")
        return own

    def astype(self, array: Tensor, dtype: DType) -> Tensor:
        return array.to(self.own_dtype(dtype))

    def from_numpy(self, array: Array) -> Tensor:
        self.own_dtype(array.dtype)  # this raises if PyTorch lacks it
        tensor: Tensor = tensor_of(np.array(array, array.dtype.newbyteorder("="), order="C"))
        return tensor.to(self.device)

    def to_numpy(self, array: Tensor) -> Array:
        with _without_transforms():  # or the transforms would wrap it again
            return to_array(torch.func.debug_unwrap(array).detach().cpu())

    def on_device(self, array: Tensor, name: str) -> Tensor:
        if array.layout != torch.strided or array.is_nested:
            raise TypeError(f"{name} is a sparse or nested tensor: pass a dense one")
        # As in PyTorch's own indexing, indices and single values may come from the CPU.
        may_move = array.is_cpu and name != "out" and (name == "indices" or not array.ndim)
        return array.to(self.device) if may_move and array.device != self.device else super().on_device(array, name)

    def item(self, value: Any, dtype: DType) -> Tensor:
        is_flag = dtype.kind == "b" and not self.owns(value)  # which TorchScript's tracer cannot record
        return super().item(int(value) if is_flag else value, dtype)

    def broadcast(self, arrays: Sequence[Tensor]) -> Sequence[Tensor]:
        try:
            return tuple(torch.broadcast_tensors(*arrays))
        except RuntimeError as error:
            raise ValueError(f"shape mismatch: the indices cannot be broadcast together: {error}") from None

    def unstack(self, array: Tensor) -> Sequence[Tensor]:
        """TorchScript's tracer has no guards, but `unbind` fails on another number of coordinates."""
        return tuple(array.unbind(-1)) if jit_is_tracing() else super().unstack(array)

    def check(self, positions: Tensor, bad: Tensor, make_error: Callable[[], Exception], problem: str) -> Tensor:
        if jit_is_tracing():  # which drops an assertion, but keeps an index that fails
            if bad.any():
                raise make_error()
            return positions + _zero_unless(bad.any())
        any_bad = torch.func.debug_unwrap(bad.any()).any()  # of a whole `vmap`
        if any_bad.is_meta:
            return positions
        if builds_a_graph() or is_fake(any_bad):
            # On the CPU, since a failed assertion on a GPU ends its use by the process.
            _assert_async(~any_bad.cpu(), f"hotgather: {problem}")  # which becomes C++, so it has no quotes
            if torch.compiler.is_exporting():  # ONNX drops it too
                return positions + _zero_unless(any_bad)
        elif any_bad:
            raise make_error()
        return positions

    def read_numbers(self, numbers: Tensor) -> Sequence[int] | None:
        if jit_is_tracing():
            return tuple(numbers.unbind())
        whole = torch.func.debug_unwrap(numbers)
        if whole.ndim > 1 or whole.is_meta or (builds_a_graph() and not is_fake(whole)):
            return None
        if not is_fake(whole):
            return self.to_numpy(numbers).tolist()  # type: ignore[no-any-return]
        depth = (numbers[0] + 1).item()  # the compiler needs the symbol to be a size as it is
        _check(depth >= 0)
        return depth - 1, 0, 0  # the others are not known, and are not read beside a symbol

    def is_symbolic(self, value: object) -> bool:
        is_traced = isinstance(value, Tensor) and jit_is_tracing() and value.dtype == torch.int64 and not value.ndim
        return is_traced or isinstance(value, torch.SymInt)

    def from_symbolic(self, size: object) -> Tensor:
        return self.item(size, self.index_dtype)

    def plain_option(self, value: Any, name: str) -> object:
        if type(value) in _SYMBOLS:
            return _SYMBOLS[type(value)](value)  # the compiler then guards on that value
        is_known = self.owns(value) and value.is_cpu and not (value.ndim or is_recorded(value) or needs_grad(value))
        return to_array(value.detach())[()] if is_known else value

    def can_take(self, data: Tensor) -> bool:
        """Some operators lack the wide unsigned dtypes and the floats of one byte."""
        dtype = numpy_dtype(data.dtype)
        return not (dtype.kind == "u" and dtype.itemsize > 1) and not (dtype.isbuiltin == 2 and dtype.itemsize == 1)

    def take(self, data: Tensor, positions: Tensor, axis: int) -> Tensor:
        return data.index_select(axis, positions)

    def take_along_axis(self, data: Tensor, positions: Tensor, axis: int) -> Tensor:
        """The broadcast is PyTorch's, so that a trace follows it. ONNX's old exporter lacks `take_along_dim`."""
        first = (*[slice(None)] * axis, slice(1))
        shape = torch.broadcast_tensors(data[first], positions[first])[0].shape
        before, after = shape[:axis], shape[axis + 1 :]
        return data.expand(*before, -1, *after).gather(axis, positions.expand(*before, -1, *after))

    def take_cropped(self, data: Tensor, positions: Tensor, axis: int) -> Tensor:
        return data.gather(axis, positions)

    def index(self, data: Tensor, keys: Sequence[Tensor]) -> Tensor:
        if (signed := _signed_on_device(data)) is not None:
            return self.index(data.view(signed), keys).view(data.dtype)
        return data[tuple(key[None] for key in keys)][0]  # a 0-d key would be read, and give a view

    def where(self, condition: Tensor, first: Tensor, second: Tensor) -> Tensor:
        if (signed := _signed_on_device(first)) is not None:
            return torch.where(condition, first.view(signed), second.view(signed)).view(first.dtype)
        return torch.where(condition, first, second)

    def with_accurate_gradient(
        self, gather: Callable[..., Tensor], data: Tensor, positions: Sequence[Tensor]
    ) -> Tensor:
        if data.dtype not in HALVES:
            return gather(data, *positions)
        is_differentiated = needs_grad(data) or needs_grad(torch.func.debug_unwrap(data))
        # An exported model is for inference, where a copy of the whole table would be for nothing.
        if is_differentiated and not (jit_is_tracing() or torch.compiler.is_exporting()):
            return gather(data.float(), *positions).to(data.dtype)
        return gather(data, *positions)

    def one_hot(self, columns: Tensor, depth: int, axis: int, on: Tensor, off: Tensor) -> Tensor:
        """A fill and a scatter need no array of bools. A compiler would fuse that away, and does better with it."""
        has_gradient = on.requires_grad or off.requires_grad
        is_traced = builds_a_graph() or is_fake(columns) or in_transform()
        if is_traced or has_gradient or is_empty(depth) or not self.can_take(on):
            return super().one_hot(columns, depth, axis, on, off)
        positions = clipped(self, columns, depth)
        shape = (*columns.shape[:axis], depth, *columns.shape[axis + 1 :])
        result = off.expand(shape).clone(memory_format=torch.contiguous_format)
        return result.scatter_(axis, positions, torch.where(positions == columns, on, off))

    def multi_hot_mask(self, columns: Tensor, depth: int) -> Tensor:
        positions = torch.where((columns < 0) | (columns >= depth), 0, columns + 1)
        hits = torch.zeros((*columns.shape[:-1], depth + 1), dtype=torch.bool, device=self.device)
        return hits.scatter(-1, positions, torch.ones_like(positions, dtype=torch.bool))[..., 1:]

    def write(self, out: Tensor, result: Tensor) -> None:
        out.copy_(result)


def _signed_on_device(tensor: Tensor) -> torch.dtype | None:
    """CUDA lacks some operators for the wide unsigned dtypes, so their bits move as signed ones. None for the rest."""
    return None if tensor.is_cpu else _SIGNED.get(tensor.dtype)


def _zero_unless(fails: Tensor) -> Tensor:
    """A zero, from an index that is out of range if `fails` is true."""
    return torch.zeros(1, dtype=torch.int64, device="cpu").index_select(0, fails.cpu().long()[None])[0]


@contextmanager
def _without_tracer_warnings() -> Iterator[None]:
    """They are about our checks of sizes, on which no value depends."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", torch.jit.TracerWarning)
        yield
