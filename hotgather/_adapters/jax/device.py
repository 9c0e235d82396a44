"""JAX's own operators, for arrays that are on a device or being traced."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax.dtypes import canonicalize_dtype

from hotgather._array_api.backend import BAD_FLOAT_LABEL, BAD_INDEX
from hotgather._array_api.library import Library
from hotgather._array_api.positions import is_empty
from hotgather._rules.types import Array, DType, number_kind

_ARRAYS = (jax.Array, jax.core.Tracer, jax.Ref)


class JaxLibrary(Library):
    def __init__(self, knows_indices: bool = False) -> None:
        super().__init__(jnp, None)  # JAX places a new array beside those that it meets
        self.index_dtype, self._knows_indices = canonicalize_dtype(np.int64), knows_indices

    def owns(self, value: object) -> bool:
        return isinstance(value, _ARRAYS)

    def numpy_dtype(self, dtype: object) -> DType:
        return as_numpy_dtype(dtype)

    def own_dtype(self, dtype: DType) -> DType:
        native = dtype.newbyteorder("=")
        if not is_jax_number(native) or canonicalize_dtype(native) != native:
            raise refuse_dtype(dtype)
        return native

    def to_numpy(self, array: jax.Array) -> Array:
        return np.asarray(array)

    def on_device(self, array: jax.Array, name: str) -> jax.Array:
        return array if name == "out" else read_ref(array)

    def running(self) -> AbstractContextManager[object]:
        """In a trace, even known indices would otherwise be checked by traced operators."""
        return jax.ensure_compile_time_eval() if self._knows_indices else super().running()

    def plain_option(self, value: jax.Array, name: str) -> object:
        return np.asarray(read_ref(value))[()] if self.owns(value) and not value.ndim and is_on_host(value) else value

    def check(
        self, positions: jax.Array, bad: jax.Array, make_error: Callable[[], Exception], problem: str
    ) -> jax.Array:
        if isinstance(bad, jax.core.Tracer):
            remedy = 'pass mode="fill"' + ('; or "clip" or "wrap"' if problem == BAD_INDEX else "")
            cast = "cast them to integers, and " if problem == BAD_FLOAT_LABEL else ""
            raise TypeError(f"the indices are being traced, so there can be no error if {problem}: {cast}{remedy}")
        return super().check(positions, bad, make_error, problem)

    def read_numbers(self, numbers: jax.Array) -> Sequence[int] | None:
        return None if isinstance(numbers, jax.core.Tracer) else super().read_numbers(numbers)

    def is_symbolic(self, value: object) -> bool:
        return bool(jax.export.is_symbolic_dim(value))

    def from_symbolic(self, size: object) -> jax.Array:
        return jnp.asarray(size, self.index_dtype)

    def item(self, value: jax.Array, dtype: DType) -> jax.Array:
        return super().item(self.from_symbolic(value) if self.is_symbolic(value) else value, dtype)

    def with_accurate_gradient(
        self, gather: Callable[..., jax.Array], data: jax.Array, positions: Sequence[jax.Array]
    ) -> jax.Array:
        if data.dtype not in (jnp.float16, jnp.bfloat16):
            return gather(data, *positions)

        def with_tangent(primals: Sequence[jax.Array], tangents: Sequence[jax.Array]) -> tuple[jax.Array, jax.Array]:
            return gather(*primals), gather(tangents[0].astype(jnp.float32), *primals[1:]).astype(data.dtype)

        differentiable = jax.custom_jvp(gather)
        differentiable.defjvp(with_tangent)
        return differentiable(data, *positions)

    def comparable(self, array: jax.Array) -> jax.Array:
        """XLA takes subnormal floats for zero, so floats become integers. A NaN is the largest."""
        if number_kind(array.dtype) != "float" or array.itemsize == 1:
            return array
        bits = jax.lax.bitcast_convert_type(jax.lax.stop_gradient(array), f"i{array.itemsize}")
        largest = np.iinfo(bits.dtype).max
        return jnp.where(jnp.isnan(array), largest, jnp.where(bits < 0, -(bits & largest), bits))

    def take(self, data: jax.Array, positions: jax.Array, axis: int) -> jax.Array:
        return jnp.take(data, positions, axis, mode="clip")  # the default mode would check them again

    def take_along_axis(self, data: jax.Array, positions: jax.Array, axis: int) -> jax.Array:
        return jnp.take_along_axis(data, positions, axis, mode="clip")

    def index(self, data: jax.Array, keys: Sequence[jax.Array]) -> jax.Array:
        return data.at[tuple(keys)].get(mode="promise_in_bounds")

    def one_hot(self, columns: jax.Array, depth: int, axis: int, on: jax.Array, off: jax.Array) -> jax.Array:
        return _fused_one_hot(columns, depth, axis, on, off)

    def multi_hot_mask(self, columns: jax.Array, depth: int) -> jax.Array:
        rows = [self.ramp(size, axis, columns.ndim) for axis, size in enumerate(columns.shape[:-1])]
        hits = jnp.zeros((*columns.shape[:-1], depth), bool)
        if is_empty(depth):
            return hits
        return hits.at[(*rows, jnp.where(columns < 0, depth, columns))].set(True, mode="drop")

    def write(self, out: jax.Array, result: jax.Array) -> None:
        raise refuse_out(out)


@partial(jax.jit, static_argnums=(1, 2))
def _fused_one_hot(columns: jax.Array, depth: int, axis: int, on: jax.Array, off: jax.Array) -> jax.Array:
    """So that even an eager call makes no array of bools."""
    return Library.one_hot(JaxLibrary(), columns, depth, axis, on, off)


def read_ref(value: jax.Array) -> jax.Array:
    """A mutable `Ref` stands for the array that it holds now."""
    return value[...] if isinstance(value, jax.Ref) else value


def refuse_out(out: jax.Array) -> TypeError:
    if isinstance(out, jax.Ref):
        return TypeError("out is a JAX Ref, which hotgather does not write to: assign the result to `out[...]`")
    return TypeError("out is an immutable JAX array, with no memory to write to: use the result")


def as_numpy_dtype(dtype: object) -> DType:
    if not isinstance(dtype, np.dtype):
        raise TypeError(f"hotgather cannot handle JAX's dtype {dtype}: for keys, pass `jax.random.key_data(...)`")
    return dtype


def is_on_host(array: jax.Array) -> bool:
    array = read_ref(array)
    return not isinstance(array, jax.core.Tracer) and all(device.platform == "cpu" for device in array.devices())


def is_jax_number(dtype: DType) -> bool:
    # Not by `dtype.char`, which the dtypes of other packages pick freely.
    return bool(number_kind(dtype)) and dtype.isnative and dtype.type not in (np.longdouble, np.clongdouble)


def refuse_dtype(dtype: DType) -> TypeError:
    remedy = ', or call `jax.config.update("jax_enable_x64", True)`' if is_jax_number(dtype) else ""
    return TypeError(f"a JAX array cannot hold dtype {dtype} here: use another dtype{remedy}")
