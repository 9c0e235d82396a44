"""Every test that takes `backend` runs on the fallback and on each vector level that this CPU has."""

import os
from importlib import import_module

import pytest
from hypothesis import HealthCheck, settings

from hotgather import _backend, _functions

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


def _use(name, monkeypatch):
    kernels = _backend.fallback if name == "numpy" else import_module(f"hotgather._ext.kernels_{name}")
    with monkeypatch.context() as patch:
        patch.setattr(_backend, "kernels", kernels)
        _functions.bind_shortcuts()
        yield name
    _functions.bind_shortcuts()


@pytest.fixture(params=[*LEVELS, "numpy"])
def backend(request, monkeypatch):
    yield from _use(request.param, monkeypatch)


@pytest.fixture(params=LEVELS)
def compiled(request, monkeypatch):
    yield from _use(request.param, monkeypatch)
