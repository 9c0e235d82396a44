"""The fixtures that run a test on several back ends.

The back ends are:

- the compiled kernels, once for each vector level that this CPU has, such as "avx2" and "baseline";
- "no_shortcuts", which is the best level with its shortcuts and its threads turned off, so that neither can hide a
  fault in the general path;
- "numpy", the fallback.
"""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path

import pytest
from backends import VECTOR_LEVELS, use_backend
from builds import stale_modules
from hypothesis import HealthCheck, settings

import hotgather as hg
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

# CuPy needs a GPU. The others do not import beside the latest NumPy, so `tools/floors` tests them.
TESTED_ELSEWHERE = {"cupy", "numba", "tensorflow"}
_import_or_skip = pytest.importorskip


def _import_or_fail(name):
    if name in TESTED_ELSEWHERE:
        return _import_or_skip(name)
    return import_module(name)


if os.environ.get("HOTGATHER_REQUIRE_LIBRARIES") == "1":
    pytest.importorskip = _import_or_fail


def pytest_sessionstart():
    if stale := stale_modules(Path(hg.__file__).parent):
        pytest.exit(f"{', '.join(stale)} would hide changes to the source: delete it and install again", returncode=1)


@pytest.fixture(params=[*VECTOR_LEVELS, "no_shortcuts", "numpy"] if VECTOR_LEVELS else ["numpy"])
def backend(request):
    """Run the test on each back end. The fixture's value is the name of the back end."""
    with use_backend(request.param):
        yield request.param


@pytest.fixture(params=VECTOR_LEVELS)
def compiled(request):
    """Run the test on the compiled kernels only."""
    with use_backend(request.param):
        yield request.param


@pytest.fixture
def expect_routes(backend):
    """Return a function that takes the names of kernel routes. The test fails unless it goes through each of them."""
    expected = set()

    def expect(*routes):
        expected.update(routes)

    if backend == "numpy":  # The fallback does not record its routes.
        yield expect
        return
    routes_taken = kernels.active.routes_taken
    routes_taken()  # Reading the record clears it.
    yield expect
    missed = expected - routes_taken()
    if backend == "no_shortcuts":  # The routes for small calls are turned off there.
        assert missed == {route for route in expected if "SMALL" in route}
    else:
        assert not missed


@pytest.fixture(params=sorted({hg.backend(), "numpy"}))
def in_new_process(request, monkeypatch):
    """Return a function that calls `function(*arguments)` in a new process, and returns its result."""
    monkeypatch.setenv("HOTGATHER_BACKEND", request.param)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:

        def call(function, *arguments):
            return process.submit(function, *arguments).result()

        yield call
