"""Lets threadpoolctl see and limit our pool.

It has no entry points, so a library must register with it. If it is not imported yet, we wait until it is.
"""

import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from hotgather import _threads

_NAME = "threadpoolctl"


def register_once_imported() -> None:
    if module := sys.modules.get(_NAME):
        _register(module)
    else:
        sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == _NAME else None
        if spec is None or not isinstance(spec.loader, SourceFileLoader):
            return None
        spec.loader = _Loader(name, spec.loader.path)
        return spec


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _register(module)


def _register(threadpoolctl: Any) -> None:
    if not hasattr(threadpoolctl, "register"):  # before version 3.2
        return

    class Controller(threadpoolctl.LibController):  # type: ignore[misc]
        user_api = internal_api = "hotgather"
        # threadpoolctl looks for our pool among the loaded shared libraries.
        filename_prefixes = ("pool.",)
        check_symbols = ("PyInit_pool",)

        def get_num_threads(self) -> int:
            return _threads.get_num_threads()

        def set_num_threads(self, num_threads: int) -> None:
            # Other libraries get the same limit, and some read one below 1 as "your default".
            if num_threads >= 1:
                _threads.set_num_threads(num_threads)

        def get_version(self) -> str:
            from hotgather import __version__

            return __version__

    threadpoolctl.register(Controller)
