"""JAX arrays. The kernels read those on the CPU, and JAX's own operators handle the rest, and tracers."""

from collections.abc import Sequence
from typing import NoReturn

import jax
import numpy as np
from jax.dtypes import canonicalize_dtype

from hotgather._adapters.arrays import ArrayAdapter
from hotgather._adapters.base import Inputs, Run, refuse_device
from hotgather._adapters.jax.device import (
    JaxLibrary,
    as_numpy_dtype,
    is_jax_number,
    is_on_host,
    read_ref,
    refuse_dtype,
    refuse_out,
)
from hotgather._adapters.jax.sharding import are_explicitly_sharded, run_on_explicit_mesh, sharded_like
from hotgather._adapters.registry import adapter_for
from hotgather._array_api.backend import ArrayApiBackend
from hotgather._rules.plans import DecodeOptions, GatherOptions, OneHotOptions, Options
from hotgather._rules.types import Array, DType
from hotgather._rules.values import convert


class JaxAdapter(ArrayAdapter[jax.Array]):
    def device_backend(self, arrays: Sequence[object], options: Options) -> ArrayApiBackend | None:
        own: list[jax.Array] = [value for value in (*arrays, *options) if adapter_for(value) is self]
        if all(map(is_on_host, own)):
            return None
        indices = arrays[1:] if isinstance(options, GatherOptions) else arrays
        sizes = [size for array in own for size in array.shape]
        has_symbols = any(map(jax.export.is_symbolic_dim, (*indices, *sizes)))
        are_traced = any(isinstance(read_ref(each), jax.core.Tracer) for each in indices)
        return ArrayApiBackend(JaxLibrary(knows_indices=not has_symbols and not are_traced))

    def call_on_device(self, run: Run, inputs: Inputs, out: object, options: Options) -> object:
        if isinstance(options, OneHotOptions):
            options = _at_jax_widths(options)
        if out is None and are_explicitly_sharded(inputs):
            return run_on_explicit_mesh(run, inputs, options)
        return run(*inputs, out, options)

    def refuse_dtype(self, dtype: DType) -> TypeError:
        return refuse_dtype(dtype)

    def flatten(self, data: jax.Array) -> jax.Array:
        return read_ref(data).reshape(-1)

    def writing_to(self, out: jax.Array) -> NoReturn:
        raise refuse_out(out)

    def read_array(self, array: jax.Array, name: str) -> Array:
        array = read_ref(array)
        as_numpy_dtype(array.dtype)  # this refuses random keys
        if isinstance(array, jax.core.Tracer):
            raise TypeError(
                f"{name} is being traced by jit, grad or vmap: it has no values yet, and here they must be read. "
                "Pass a plain value"
            )
        for device in array.devices():
            if device.platform != "cpu":
                raise refuse_device(name, device, "`jax.device_get(...)`")
        return np.asarray(array)

    def wrap(self, result: Array | np.generic, like: jax.Array) -> jax.Array | None:
        dtype = result.dtype
        # Unless x64 is enabled, JAX would narrow 64-bit values silently.
        if not is_jax_number(dtype) or canonicalize_dtype(dtype) != dtype:
            return None
        like = read_ref(like)
        device, *others = like.devices()
        with jax.default_device(device):
            return jax.device_put(np.asarray(result), device if like.committed and not others else None)

    def call(self, run: Run, inputs: Inputs, out: Array | None, options: Options) -> object:
        if out is None and isinstance(options, OneHotOptions):
            options = _at_jax_widths(options)
        result = super().call(run, inputs, out, options)
        return sharded_like(inputs, options, result) if out is None else result

    def wrap_result(self, result: object, inputs: Inputs, options: Options) -> object:
        if isinstance(options, DecodeOptions) and np.asarray(result).dtype.kind == "i":
            result = convert(np.asarray(result), canonicalize_dtype(int), "a label for JAX without jax_enable_x64")
        return super().wrap_result(result, inputs, options)


def _at_jax_widths(options: OneHotOptions) -> OneHotOptions:
    """Python's own numbers and types name no width, so they get JAX's."""
    if any(options.dtype is python for python in (int, float, complex)):
        return options._replace(dtype=canonicalize_dtype(options.dtype))
    if options.defaults.int is None and int in (type(options.on_value), type(options.off_value)):
        return options._replace(defaults=options.defaults._replace(int=canonicalize_dtype(int)))
    return options


adapter = JaxAdapter()
