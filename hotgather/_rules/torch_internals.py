"""Every private name of PyTorch's that hotgather relies on. They are only read or called, and never changed.

Each is here because PyTorch has no public way to do the same, or none that is quick enough for a small call.
"""

from operator import attrgetter
from types import ModuleType
from typing import Any

PATHS = {
    # Whether something is recording what happens to a tensor.
    "jit_is_tracing": "_C._is_tracing",
    "dispatch_mode_count": "_C._len_torch_dispatch_stack",
    "in_transform": "_C._are_functorch_transforms_active",
    "is_dispatch_key_included": "_C._dispatch_tls_is_dispatch_key_included",
    "pre_dispatch_key": "_C.DispatchKey.PreDispatch",
    "forward_ad_level": "autograd.forward_ad._current_level",
    "is_fake": "_subclasses.fake_tensor.is_fake",
    # Tensors inside `vmap` and the other transforms.
    "without_transforms": "_C._DisableFuncTorch",
    "has_storage": "_C._has_storage",
    # Checks that become a part of a graph.
    "assert_async": "_assert_async",
    "check": "_check",
    # `torch.compiler.nonstrict_trace` asks for this, so that a `OneHot` can be a constant of a graph.
    "register_constant": "utils._pytree.register_constant",
}


def look_up(torch: ModuleType, name: str) -> Any:
    try:
        return attrgetter(PATHS[name])(torch)
    except AttributeError:
        raise ImportError(
            f"PyTorch {torch.__version__} lacks torch.{PATHS[name]}, which hotgather needs to work with traces and "
            "gradients. Upgrade hotgather, or pass NumPy arrays"
        ) from None
