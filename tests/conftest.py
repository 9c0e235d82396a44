"""Every test that takes `backend` runs on the fallback, on each vector level that this CPU has, and "bare".

Bare is the best level with no pool and no shortcut, so that neither can hide a fault in what lies behind it.
"""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from pathlib import Path

import pytest
from builds import stale_modules
from hypothesis import HealthCheck, settings

import hotgather as hg
from hotgather import _functions
from hotgather._adapters import dispatch
from hotgather._host import kernels

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("HOTGATHER_TEST_EXAMPLES", "100")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A missing extension fails the suite, unless the fallback alone was asked for.
LEVELS = [] if os.environ.get("HOTGATHER_BACKEND") == "numpy" else import_module("hotgather._ext.cpu").levels()
SHORTCUTS = {"gather_shortcut": 3, "one_hot_shortcut": 2, "decode_shortcut": 1}  # with the number of their arrays

# CuPy needs a GPU. The others do not import beside the latest NumPy, so `tools/floors` tests them.
TESTED_ELSEWHERE = {"cupy", "numba", "tensorflow"}
if os.environ.get("HOTGATHER_REQUIRE_LIBRARIES") == "1":
    _import_or_skip = pytest.importorskip
    pytest.importorskip = lambda name: _import_or_skip(name) if name in TESTED_ELSEWHERE else import_module(name)


def pytest_sessionstart():
    if stale := stale_modules(Path(hg.__file__).parent):
        pytest.exit(f"{', '.join(stale)} would hide changes to the source: delete it and install again", returncode=1)


def _no_shortcut(arrays, plans, general, *arguments):
    options = arguments[arrays:]
    return general(*arguments[:arrays], options[0] if len(options) == 1 else options)


def _use(name, monkeypatch):
    level = LEVELS[0] if name == "bare" else name
    chosen = kernels.fallback if name == "numpy" else import_module(f"hotgather._ext.kernels_{level}")
    with monkeypatch.context() as patch, ExitStack() as undo:
        patch.setattr(kernels, "active", chosen)
        if name == "bare":
            for shortcut, arrays in SHORTCUTS.items():
                patch.setattr(chosen, shortcut, partial(_no_shortcut, arrays))
            patch.setattr(dispatch, "few_labels_to_codes", lambda labels, options: None)
            patch.setattr(chosen, "remembered", kernels.fallback.remembered)
            undo.callback(chosen.set_limits, **chosen.set_limits(small=0))
            undo.callback(hg.set_num_threads, hg.get_num_threads())
            hg.set_num_threads(1)
        _functions.bind_shortcuts()
        yield name
    _functions.bind_shortcuts()


@pytest.fixture(params=[*LEVELS, *["bare"] * bool(LEVELS), "numpy"])
def backend(request, monkeypatch):
    yield from _use(request.param, monkeypatch)


@pytest.fixture(params=LEVELS)
def compiled(request, monkeypatch):
    yield from _use(request.param, monkeypatch)


@pytest.fixture
def reaches(backend):
    """Call it with the routes that the test is there for. Once it is over, the kernels must have taken each."""
    wanted, routes_taken = set(), getattr(kernels.active, "routes_taken", None)
    if routes_taken:
        routes_taken()
    yield lambda *routes: wanted.update(routes)
    if routes_taken:
        assert wanted - routes_taken() == {route for route in wanted if backend == "bare" and "SMALL" in route}


@pytest.fixture(params=sorted({hg.backend(), "numpy"}))
def in_new_process(request, monkeypatch):
    monkeypatch.setenv("HOTGATHER_BACKEND", request.param)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        yield lambda *call: process.submit(*call).result()
