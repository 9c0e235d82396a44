"""Whether PyTorch is recording what happens to a tensor. It cannot see what our kernels do."""

import sys

import torch
from torch.autograd import forward_ad
from torch.overrides import has_torch_function_unary

from hotgather._rules.torch_internals import look_up

jit_is_tracing = look_up(torch, "jit_is_tracing")
in_transform = look_up(torch, "in_transform")
is_fake = look_up(torch, "is_fake")
_dispatch_modes = look_up(torch, "dispatch_mode_count")
_is_dispatching = look_up(torch, "is_dispatch_key_included")
_PRE_DISPATCH = look_up(torch, "pre_dispatch_key")
look_up(torch, "forward_ad_level")  # it changes, so `is_recording` reads it each time


def is_recording(tensor: object = None) -> object:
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


def is_recorded(tensor: object) -> bool:
    """Whether it is traced, or has a tangent."""
    return (
        isinstance(tensor, torch.Tensor)
        and bool(is_recording(tensor))
        and (_tracer(tensor) is not None or is_fake(tensor) or forward_ad.unpack_dual(tensor).tangent is not None)
    )


def needs_grad(tensor: object) -> bool:
    return isinstance(tensor, torch.Tensor) and tensor.requires_grad and torch.is_grad_enabled()


def refuse_recorded(tensor: torch.Tensor, name: str) -> None:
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


def _tracer(tensor: torch.Tensor) -> str | None:
    if not isinstance(tensor, torch.Tensor):
        return "torch.fx or symbolic shapes"
    if jit_is_tracing():
        return "TorchScript's tracer, as in torch.onnx.export(dynamo=False)"
    if in_transform():
        return "a torch.func transform such as vmap, grad or functionalize"
    if _dispatch_modes() or _is_dispatching(_PRE_DISPATCH):
        return "make_fx, torch.export, fake tensors or another dispatch mode"
    return None
