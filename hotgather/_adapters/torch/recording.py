"""Whether PyTorch is recording what happens to a tensor. It cannot see what our kernels do."""

import sys
from operator import attrgetter
from typing import Any

import torch
from torch.autograd import forward_ad
from torch.overrides import has_torch_function_unary


def _private(path: str) -> Any:
    """PyTorch has no public way to ask these things, or none that is quick enough for a small call."""
    try:
        return attrgetter(path)(torch)
    except AttributeError:
        raise ImportError(
            f"PyTorch {torch.__version__} lacks torch.{path}, so hotgather cannot tell whether a tensor is being "
            "traced or differentiated. Upgrade hotgather, or pass NumPy arrays"
        ) from None


jit_is_tracing = _private("_C._is_tracing")
_dispatch_modes = _private("_C._len_torch_dispatch_stack")
in_transform = _private("_C._are_functorch_transforms_active")
_is_dispatching = _private("_C._dispatch_tls_is_dispatch_key_included")
_PRE_DISPATCH = _private("_C.DispatchKey.PreDispatch")
_private("autograd.forward_ad._current_level")
is_fake = _private("_subclasses.fake_tensor.is_fake")


def is_recording(tensor: Any = None) -> Any:
    """A quick test that is true whenever `refuse_recorded` would raise, `requires_grad` apart."""
    return (
        has_torch_function_unary(tensor)  # of anything, under `make_fx`
        or jit_is_tracing()
        or _dispatch_modes()
        or in_transform()
        or forward_ad._current_level >= 0  # only then can a tensor have a tangent
    )


def builds_a_graph() -> bool:
    """Whether `make_fx`, `export` or the compiler is at work."""
    proxies = sys.modules.get("torch.fx.experimental.proxy_tensor")
    return proxies is not None and proxies.get_proxy_mode() is not None


def is_recorded(tensor: Any) -> bool:
    """Whether it is traced, or has a tangent."""
    return (
        isinstance(tensor, torch.Tensor)
        and bool(is_recording(tensor))
        and (_tracer(tensor) is not None or is_fake(tensor) or forward_ad.unpack_dual(tensor).tangent is not None)
    )


def needs_grad(tensor: Any) -> bool:
    return isinstance(tensor, torch.Tensor) and tensor.requires_grad and torch.is_grad_enabled()


def refuse_recorded(tensor: Any, name: str) -> None:
    if tracer := _tracer(tensor):
        raise TypeError(
            f"{name} is a tensor under {tracer}, which cannot trace hotgather's use of it here and would miss it. "
            "Pass a plain value; or, for data and indices, whole tensors"
        )
    if needs_grad(tensor) or forward_ad.unpack_dual(tensor).tangent is not None:
        raise TypeError(
            f"{name} requires grad, and hotgather records none for it here, so the gradient would be lost. "
            "Pass `.detach()` if you need no gradient"
        )


def _tracer(tensor: Any) -> str | None:
    if not isinstance(tensor, torch.Tensor):
        return "torch.fx or symbolic shapes"
    if jit_is_tracing():
        return "TorchScript's tracer, as in torch.onnx.export(dynamo=False)"
    if in_transform():
        return "a torch.func transform such as vmap, grad or functionalize"
    if _dispatch_modes() or _is_dispatching(_PRE_DISPATCH):
        return "make_fx, torch.export, fake tensors or another dispatch mode"
    return None
