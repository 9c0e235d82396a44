"""JAX arrays. The kernels read those on the CPU, and JAX's own operators serve the rest and tracers."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.dtypes import canonicalize_dtype

from hotgather._adapters.base import Run, refuse_device
from hotgather._adapters.jax.sharding import are_explicitly_sharded, run_on_explicit_mesh, sharded_like
from hotgather._adapters.registry import adapter_for
from hotgather._adapters.tensors import TensorAdapter
from hotgather._operations.on_library import BAD_FLOAT_LABEL, BAD_INDEX
from hotgather._rules.plans import DecodeOptions, GatherOptions, OneHotOptions, Options
from hotgather._rules.types import Array, DType, number_kind
from hotgather._rules.values import convert
from hotgather._standard.library import Library
from hotgather._standard.positions import is_empty

_ARRAYS = (jax.Array, jax.core.Tracer, jax.Ref)


class Jax(Library):
    def __init__(self, knows_indices: bool = False) -> None:
        super().__init__(jnp, None)  # JAX places a new array beside those that it meets
        self.index_dtype, self._knows_indices = canonicalize_dtype(np.int64), knows_indices

    def owns(self, value: Any) -> bool:
        return isinstance(value, _ARRAYS)

    def numpy_dtype(self, dtype: Any) -> DType:
        _refuse_keys(dtype)
        return np.dtype(dtype)  # type: ignore[no-any-return]

    def own_dtype(self, dtype: DType) -> Any:
        native = dtype.newbyteorder("=")
        if not _is_jax_number(native) or canonicalize_dtype(native) != native:
            raise adapter.refuse_dtype(dtype)
        return native

    def to_numpy(self, array: Any) -> Array:
        return np.asarray(array)

    def placed(self, array: Any, name: str) -> Any:
        return array if name == "out" else _read(array)

    def running(self) -> Any:
        """In a trace, even known indices would otherwise be checked by traced operators."""
        return jax.ensure_compile_time_eval() if self._knows_indices else super().running()

    def plain_option(self, value: Any, name: str) -> Any:
        return np.asarray(_read(value))[()] if self.owns(value) and not value.ndim and _is_on_host(value) else value

    def check(self, positions: Any, bad: Any, blame: Callable[[], Exception], what: str) -> Any:
        if isinstance(bad, jax.core.Tracer):
            remedy = 'pass mode="fill"' + ('; or "clip" or "wrap"' if what == BAD_INDEX else "")
            cast = "cast them to integers, and " if what == BAD_FLOAT_LABEL else ""
            raise TypeError(f"the indices are being traced, so there can be no error if {what}: {cast}{remedy}")
        return super().check(positions, bad, blame, what)

    def read(self, numbers: Any) -> Sequence[Any] | None:
        return None if isinstance(numbers, jax.core.Tracer) else super().read(numbers)

    def is_size(self, value: Any) -> bool:
        return bool(jax.export.is_symbolic_dim(value))

    def from_size(self, size: Any) -> Any:
        return jnp.asarray(size, self.index_dtype)

    def item(self, value: Any, dtype: DType) -> Any:
        return super().item(self.from_size(value) if self.is_size(value) else value, dtype)

    def with_accurate_gradient(self, gather: Callable[..., Any], data: Any, positions: Sequence[Any]) -> Any:
        if data.dtype not in (jnp.float16, jnp.bfloat16):
            return gather(data, *positions)

        def with_tangent(primals: Sequence[Any], tangents: Sequence[Any]) -> tuple[Any, Any]:
            return gather(*primals), gather(tangents[0].astype(jnp.float32), *primals[1:]).astype(data.dtype)

        differentiable = jax.custom_jvp(gather)
        differentiable.defjvp(with_tangent)
        return differentiable(data, *positions)

    def comparable(self, array: Any) -> Any:
        """XLA takes subnormal floats for zero, so floats become integers. A NaN is the largest."""
        if number_kind(array.dtype) != "float" or array.itemsize == 1:
            return array
        bits = jax.lax.bitcast_convert_type(jax.lax.stop_gradient(array), f"i{array.itemsize}")
        largest = np.iinfo(bits.dtype).max
        return jnp.where(jnp.isnan(array), largest, jnp.where(bits < 0, -(bits & largest), bits))

    def take(self, data: Any, positions: Any, axis: int) -> Any:
        return jnp.take(data, positions, axis, mode="clip")  # the default mode would check them again

    def take_along_axis(self, data: Any, positions: Any, axis: int) -> Any:
        return jnp.take_along_axis(data, positions, axis, mode="clip")

    def index(self, data: Any, keys: Sequence[Any]) -> Any:
        return data.at[tuple(keys)].get(mode="promise_in_bounds")

    def spread(self, columns: Any, depth: Any, axis: int, on: Any, off: Any) -> Any:
        return _fused_spread(columns, depth, axis, on, off)

    def hits(self, columns: Any, depth: Any) -> Any:
        rows = [self.ramp(size, axis, columns.ndim) for axis, size in enumerate(columns.shape[:-1])]
        hits = jnp.zeros((*columns.shape[:-1], depth), bool)
        if is_empty(depth):
            return hits
        return hits.at[(*rows, jnp.where(columns < 0, depth, columns))].set(True, mode="drop")

    def write(self, out: Any, result: Any) -> None:
        raise _refuse_out(out)


@partial(jax.jit, static_argnums=(1, 2))
def _fused_spread(columns: Any, depth: int, axis: int, on: Any, off: Any) -> Any:
    """So that even an eager call makes no array of bools."""
    return Library.spread(Jax(), columns, depth, axis, on, off)


class JaxAdapter(TensorAdapter):
    def place_for(self, arrays: Sequence[Any], options: Any) -> Library | None:
        own = [value for value in (*arrays, *options) if adapter_for(value) is self]
        if all(map(_is_on_host, own)):
            return None
        indices = arrays[1:] if isinstance(options, GatherOptions) else arrays
        sizes = [*indices, *(size for array in own for size in array.shape)]
        is_unknown = any(map(jax.export.is_symbolic_dim, sizes))
        return Jax(knows_indices=not is_unknown and not any(isinstance(_read(x), jax.core.Tracer) for x in indices))

    def around_device_call(self, run: Run, inputs: tuple[Any, ...], options: Options) -> Any:
        return run_on_explicit_mesh(run, inputs, options) if are_explicitly_sharded(inputs) else None

    def for_encoding(self, options: OneHotOptions) -> OneHotOptions:
        return _at_jax_widths(options)

    def flatten(self, data: Any) -> Any:
        return _read(data).reshape(-1)

    def write(self, out: Any, fill: Callable[[Any], Any]) -> None:
        raise _refuse_out(out)

    def unwrap(self, array: Any, name: str) -> Any:
        array = _read(array)
        _refuse_keys(array.dtype)
        if isinstance(array, jax.core.Tracer):
            raise TypeError(
                f"{name} is being traced by jit, grad or vmap: it has no values yet, and here they must be read. "
                "Pass a plain value"
            )
        for device in array.devices():
            if device.platform != "cpu":
                raise refuse_device(name, device, "`jax.device_get(...)`")
        return np.asarray(array)

    def wrap(self, result: Any, like: Any) -> Any:
        dtype = result.dtype
        # Unless x64 is enabled, JAX would narrow 64-bit values with no word.
        if not _is_jax_number(dtype) or canonicalize_dtype(dtype) != dtype:
            return None
        like = _read(like)
        device, *others = like.devices()
        with jax.default_device(device):
            return jax.device_put(result, device if like.committed and not others else None)

    def refuse_dtype(self, dtype: Any) -> TypeError:
        remedy = ', or call `jax.config.update("jax_enable_x64", True)`' if _is_jax_number(dtype) else ""
        return TypeError(f"a JAX array cannot hold dtype {dtype} here: use another dtype{remedy}")

    def apply(self, run: Run, inputs: tuple[Any, ...], out: Any, options: Options) -> Any:
        if out is None and isinstance(options, OneHotOptions):
            options = _at_jax_widths(options)
        result = super().apply(run, inputs, out, options)
        return sharded_like(inputs, options, result) if out is None else result

    def wrap_result(self, result: Any, like: Any, options: Options) -> Any:
        if isinstance(options, DecodeOptions) and np.asarray(result).dtype.kind == "i":
            result = convert(np.asarray(result), canonicalize_dtype(int), "a label for JAX without jax_enable_x64")
        return super().wrap_result(result, like, options)


def _read(value: Any) -> Any:
    """A mutable `Ref` stands for the array that it holds now."""
    return value[...] if isinstance(value, jax.Ref) else value


def _refuse_out(out: Any) -> TypeError:
    if isinstance(out, jax.Ref):
        return TypeError("out is a JAX Ref, which hotgather does not write to: assign the result to `out[...]`")
    return TypeError("out is an immutable JAX array, with no memory to write to: use the result")


def _refuse_keys(dtype: Any) -> None:
    if not isinstance(dtype, np.dtype):
        raise TypeError(f"hotgather cannot handle JAX's dtype {dtype}: for keys, pass `jax.random.key_data(...)`")


def _is_on_host(array: Any) -> bool:
    array = _read(array)
    return not isinstance(array, jax.core.Tracer) and all(device.platform == "cpu" for device in array.devices())


def _is_jax_number(dtype: Any) -> bool:
    # Not by `dtype.char`, which the dtypes of other packages pick freely.
    return bool(number_kind(dtype)) and dtype.isnative and dtype.type not in (np.longdouble, np.clongdouble)


def _at_jax_widths(options: OneHotOptions) -> OneHotOptions:
    """Python's own numbers and types name no width, so they get JAX's."""
    if any(options.dtype is python for python in (int, float, complex)):
        return options._replace(dtype=canonicalize_dtype(options.dtype))
    if options.defaults.int is None and int in (type(options.on_value), type(options.off_value)):
        return options._replace(defaults=options.defaults._replace(int=canonicalize_dtype(int)))
    return options


adapter = JaxAdapter()
