"""The benchmark suite is complete, and its contenders do the same jobs. Nothing is timed."""

import pkgutil
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

SUITE = next(folder for folder in Path(__file__).resolve().parents if folder.name == "tests").parent / "asv_bench"
pytestmark = pytest.mark.skipif(not SUITE.exists(), reason="the benchmarks are only in a clone")


@pytest.fixture(autouse=True)
def importable_suite(monkeypatch):
    monkeypatch.syspath_prepend(SUITE)


def test_each_workload_is_in_one_group():
    from catalog import GROUPS
    from harness.series import Costs

    topics = [import_module(f"benchmarks.{topic.name}") for topic in pkgutil.iter_modules([str(SUITE / "benchmarks")])]
    classes = [c for topic in topics for c in vars(topic).values() if isinstance(c, type) and issubclass(c, Costs)]
    grouped = [workload.name for group in GROUPS.values() for workload in group]
    assert sorted(name for benchmark in classes for name in benchmark.params) == sorted(grouped)
    assert len(set(grouped)) == len(grouped)


def test_a_commit_that_converts_foreign_arrays_is_skipped(monkeypatch):
    pytest.importorskip("xarray")
    from harness.cases import our_loop
    from harness.jobs import encode

    import hotgather as hg

    job, one_hot = encode("labels", (4,), 3).via("xarray"), hg.one_hot
    our_loop.__wrapped__(job)
    monkeypatch.setattr(hg, "one_hot", lambda labels, *rest, **options: one_hot(np.asarray(labels), *rest, **options))
    with pytest.raises(NotImplementedError, match="plain arrays"):
        our_loop.__wrapped__(job)


@pytest.mark.parametrize(("order", "step"), [("repeated", 0), ("consecutive", 1)])
def test_runs_of_indices(order, step):
    from harness.jobs import take

    indices = take("runs", (1000,), (640,), order=order, run=64).inputs(np.random.default_rng(0))[0]
    assert (np.diff(indices.reshape(10, 64)) % 1000 == step).all()
    assert len(set(indices[::64])) > 1
