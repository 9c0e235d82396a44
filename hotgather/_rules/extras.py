"""Optional dependencies."""

import sys
from importlib import import_module
from types import ModuleType


def require(module: str, extra: str, feature: str) -> ModuleType:
    """Import an optional dependency, or say what to install."""
    try:
        return sys.modules.get(module) or import_module(module)
    except ImportError as error:
        package = module.partition(".")[0].replace("sklearn", "scikit-learn")
        raise ImportError(
            f"{feature} needs {package}: run `pip install {package}`, or install hotgather[{extra}]"
        ) from error
