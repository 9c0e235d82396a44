"""The benchmark suite is complete, and its contenders do the same jobs. No timing is judged."""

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


def test_a_changed_workload_has_a_new_version():
    from harness.jobs import encode
    from harness.series import Costs

    def version(depth):
        return type("Encode", (Costs,), {"operation": "", "workloads": [encode("a", (2,), depth)]}).time_call.version

    assert version(3) == version(3) != version(4)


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


@pytest.mark.parametrize("seed", range(3))
def test_numpy_does_the_drawn_jobs_as_we_do(seed):
    from harness import ours, peers
    from harness.draws import KINDS, draw_jobs
    from harness.race import checksum_of
    from harness.traffic import bytes_moved

    jobs = draw_jobs(seed, 150, 10_000, plain=True)
    assert {job.kind for job in jobs} == set(KINDS)
    assert {job.interface for job in jobs} == {"function"}
    for job in (job for job in jobs if not job.sparse):
        rng = np.random.default_rng(seed)
        data, argument = job.data(rng), job.inputs(rng)[0]
        ways = [*ours.hotgather(job, data), *peers.numpy(job, data)]
        assert len({checksum_of(way.call(way.wrap(argument))) for way in ways}) == 1, job
        assert bytes_moved(job) >= job.nbytes


def test_each_library_does_the_drawn_columns_as_we_do():
    for library in ("pandas", "polars", "pyarrow", "scipy", "sklearn"):
        pytest.importorskip(library)
    from harness.columns import OTHERS, WORDS
    from harness.draws.columns import draw_columns
    from harness.race import checksum_of

    jobs = draw_columns(0, 80, 10_000)
    assert {job.kind for job in jobs} == {*WORDS, *OTHERS}
    for job in jobs:
        classes = job.data(np.random.default_rng(0))
        ways = [way for library in ("hotgather", *job.rivals) for way in job.ways(library, classes)]
        assert len(ways) > 1
        assert len({checksum_of(way.call(way.wrap(0))) for way in ways}) == 1, job


@pytest.mark.parametrize("kind", ["pandas", "polars", "fit_transform", "transform"])
def test_each_library_does_a_table_as_we_do(kind):
    for library in ("pandas", "polars", "sklearn"):
        pytest.importorskip(library)
    from harness.race import checksum_of
    from harness.tables import Table

    job = Table("table", kind, 50, (3, 9))
    words = job.data(np.random.default_rng(0))
    ways = [way for library in ("hotgather", *job.rivals) for way in job.ways(library, words)]
    assert len({checksum_of(way.call(way.wrap(0))) for way in ways}) == 1


@pytest.mark.parametrize("older", [lambda pixels, **_: np.zeros((3, *pixels.shape)), lambda pixels: pixels])
def test_a_commit_that_misreads_or_refuses_colours_is_skipped(monkeypatch, older):
    from harness.cases import our_loop
    from harness.columns import Column

    import hotgather as hg

    job = Column("colours", "colours", 10, 4)
    our_loop.__wrapped__(job)
    monkeypatch.setattr(hg, "one_hot", older)
    with pytest.raises(NotImplementedError, match="cannot do colours"):
        our_loop.__wrapped__(job)


@pytest.mark.parametrize(
    ("data_shape", "count", "axis", "data_bytes"),
    [
        ((10**6, 4), 3, 1, 16 * 10**6),  # channels: every line
        ((10**9,), 1000, 0, 1000 * 64),  # scattered scalars: a line each
        ((10**6, 256), 1000, 0, 1000 * 1024),  # long rows: themselves
        ((256,), 10**6, 0, 1024),  # a small table: once
    ],
)
def test_bytes_moved(data_shape, count, axis, data_bytes):
    from harness.jobs import take
    from harness.traffic import bytes_moved

    job = take("job", data_shape, (count,), axis)
    assert bytes_moved(job) - job.nbytes - 8 * count == pytest.approx(data_bytes, rel=0.01)


def test_only_scattered_picks_from_a_large_table_wait_for_memory():
    from harness.jobs import take
    from harness.rates import share_of_machine, waits_for_memory

    assert waits_for_memory(take("scalars", (10**9,), (1000,)))
    assert not waits_for_memory(take("sorted", (10**9,), (1000,), order="sorted"))
    assert not waits_for_memory(take("long rows", (10**6, 1000), (1000,)))
    assert not waits_for_memory(take("channels", (10**9, 4), (3,), axis=1))
    assert not waits_for_memory(take("planes", (3, 10**9), (2, 10**9), op="gather_elements"))
    assert share_of_machine(take("small table", (256,), (1000,)), 1e-6).of == "copy"


def test_a_commit_that_lacks_a_function_or_a_module_is_skipped(monkeypatch, tmp_path):
    pytest.importorskip("pandas")
    from harness.cases import Call, our_loop
    from harness.tables import Table

    import hotgather as hg

    table = Table("table", "pandas", 5, (3,))
    our_loop.__wrapped__(table)
    monkeypatch.delattr(hg, "get_dummies")
    with pytest.raises(NotImplementedError, match=r"this commit has no hotgather\.get_dummies"):
        our_loop.__wrapped__(table)
    monkeypatch.setattr(hg, "__path__", [str(tmp_path)])
    with pytest.raises(NotImplementedError, match="this commit cannot do table"):
        our_loop.__wrapped__(table)
    with pytest.raises(AttributeError):  # any other is a fault in the benchmark
        our_loop.__wrapped__(Call("broken", lambda module: np.no_such_function))
