"""Switching hotgather to another back end, or to other thresholds, for the length of a test."""

import os
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from unittest.mock import patch

import hotgather as hg
from hotgather import _functions
from hotgather._adapters import dispatch
from hotgather._host import kernels
from hotgather._rules import chunks


def _vector_levels():
    """Return the vector levels that this CPU can run, best first, such as ["avx2", "baseline"]."""
    if os.environ.get("HOTGATHER_BACKEND") == "numpy":
        return []
    # If the extension is missing, this import fails the whole suite, so that it cannot pass on the fallback alone.
    return import_module("hotgather._ext.cpu").levels()


VECTOR_LEVELS = _vector_levels()

# For each shortcut, the number of array arguments that come before its options.
SHORTCUTS = {"gather_shortcut": 3, "one_hot_shortcut": 2, "decode_shortcut": 1}


def _skip_shortcut(array_count, plans, general_path, *arguments):
    """Replace a shortcut with a function that passes every call on to the general path."""
    arrays, options = arguments[:array_count], arguments[array_count:]
    if len(options) == 1:  # The caller has already packed the options into one tuple.
        options = options[0]
    return general_path(*arrays, options)


def _disable_shortcuts_and_threads(module, undo):
    for name, array_count in SHORTCUTS.items():
        undo.enter_context(patch.object(module, name, partial(_skip_shortcut, array_count)))
    undo.enter_context(patch.object(dispatch, "few_labels_to_codes", lambda labels, options: None))
    undo.enter_context(patch.object(module, "remembered", kernels.fallback.remembered))
    old_limits = module.set_limits(small=0)
    undo.callback(module.set_limits, **old_limits)
    undo.callback(hg.set_num_threads, hg.get_num_threads())
    hg.set_num_threads(1)


@contextmanager
def use_backend(name):
    """Run hotgather on the named back end: a vector level, "no_shortcuts" or "numpy"."""
    if name == "numpy":
        module = kernels.fallback
    elif name == "no_shortcuts":
        module = import_module(f"hotgather._ext.kernels_{VECTOR_LEVELS[0]}")
    else:
        module = import_module(f"hotgather._ext.kernels_{name}")
    with ExitStack() as undo:
        undo.callback(_functions.bind_shortcuts)  # This runs last, when everything else has been restored.
        undo.enter_context(patch.object(kernels, "active", module))
        if name == "no_shortcuts":
            _disable_shortcuts_and_threads(module, undo)
        _functions.bind_shortcuts()
        yield


@contextmanager
def tiny_limits(chunk=7):
    """Lower the size thresholds, so that small inputs use tiles, threads and streaming stores as large ones do."""
    with patch.object(chunks, "CHUNK", chunk), ExitStack() as undo:
        if hg.backend() == "cython":
            pool = import_module("hotgather._ext.pool")
            old_share = pool.set_share(1)
            undo.callback(pool.set_share, old_share)
            old_limits = kernels.active.set_limits(cache=0, near=0, small=0, block=200, table_uses=0)
            undo.callback(kernels.active.set_limits, **old_limits)
            undo.callback(hg.set_num_threads, hg.get_num_threads())
            hg.set_num_threads(3)
        yield
