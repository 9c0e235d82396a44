"""The fixtures that run a test on several back ends.

A test that uses `backend` runs on each of these:

- the compiled kernels at the best vector level of this CPU, such as "avx2";
- "no_shortcuts", which is that level with its shortcuts and its threads turned off, so that neither can hide a fault
  in the general path;
- "numpy", the fallback.

The vector levels are one source compiled with different instructions, so they differ only inside the kernels' loops.
The tests of those loops are marked `every_vector_level`, and they also run on the lower levels, such as "baseline".
"""

import gc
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


@pytest.fixture(scope="module", autouse=True)
def freeze_old_objects():
    """Keep the garbage collector from scanning the libraries that earlier tests imported, again and again."""
    gc.collect()
    gc.freeze()


def pytest_sessionfinish():
    gc.unfreeze()  # Otherwise some libraries would report the frozen objects as leaks when Python exits.


def _compiled_params(test):
    """Return the vector levels that a test runs on. The marks let a check leave out what its build cannot affect."""
    params = VECTOR_LEVELS[:1]
    if test.get_closest_marker("every_vector_level"):
        params += [pytest.param(level, marks=pytest.mark.lower_level) for level in VECTOR_LEVELS[1:]]
    return params


def pytest_generate_tests(metafunc):
    params = _compiled_params(metafunc.definition)
    if "compiled" in metafunc.fixturenames:
        metafunc.parametrize("backend", params, indirect=True)
    elif "backend" in metafunc.fixturenames:
        if VECTOR_LEVELS:
            params.append("no_shortcuts")
        params.append(pytest.param("numpy", marks=pytest.mark.fallback))
        metafunc.parametrize("backend", params, indirect=True)


@pytest.fixture
def backend(request):
    """Run the test on each back end. The fixture's value is the name of the back end."""
    with use_backend(request.param):
        yield request.param


@pytest.fixture
def compiled(backend):
    """Run the test on the compiled kernels only, with their shortcuts and threads."""
    return backend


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
