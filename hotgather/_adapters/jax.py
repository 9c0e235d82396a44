"""JAX arrays on the CPU."""

from typing import Any

import jax
import numpy as np
from jax.dtypes import canonicalize_dtype

from hotgather._adapters.base import Run, refuse_device
from hotgather._adapters.tensors import TensorAdapter
from hotgather._rules.plans import DecodeOptions, OneHotOptions, Options
from hotgather._rules.types import number_kind
from hotgather._rules.values import convert


class JaxAdapter(TensorAdapter):
    def unwrap(self, array: Any, name: str) -> Any:
        if isinstance(array, jax.core.Tracer):
            raise TypeError(
                f"{name} is being traced by jit, grad or vmap: it has no values yet, and a gradient would be lost. "
                "Call hotgather outside the transform, or through `jax.pure_callback`"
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
        device, *others = like.devices()
        with jax.default_device(device):
            return jax.device_put(result, device if like.committed and not others else None)

    def refuse_dtype(self, dtype: Any) -> TypeError:
        remedy = ', or call `jax.config.update("jax_enable_x64", True)`' if _is_jax_number(dtype) else ""
        return TypeError(f"a JAX array cannot hold dtype {dtype} here: pass another dtype{remedy}")

    def apply(self, run: Run, inputs: tuple[Any, ...], out: Any, options: Options) -> Any:
        if out is None and isinstance(options, OneHotOptions):
            options = _at_jax_widths(options)
        return super().apply(run, inputs, out, options)

    def wrap_result(self, result: Any, like: Any, options: Options) -> Any:
        if isinstance(options, DecodeOptions) and np.asarray(result).dtype.kind == "i":
            result = convert(np.asarray(result), canonicalize_dtype(int), "a label for JAX without jax_enable_x64")
        return super().wrap_result(result, like, options)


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
