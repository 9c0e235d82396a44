"""The pool, the recycled buffers, the settings, and calls that run side by side."""

import gc
import os
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
from awkward import same_bits

import hotgather as hg
from hotgather import _backend, _threads

LABELS = np.arange(300_000) % 7
ENCODED = np.eye(7, dtype="f4")[LABELS]


@pytest.fixture(autouse=True)
def settings():
    threads, limit = hg.get_num_threads(), _backend.cache_limit
    hg.set_num_threads(3)
    hg.set_cache_limit(0)
    hg.set_cache_limit(2**26)
    yield
    hg.set_num_threads(threads)
    hg.set_cache_limit(limit)


def run(code, **variables):
    inherited = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=inherited | variables, capture_output=True, text=True, timeout=300)


def test_concurrent_callers(backend):
    def work(seed):
        indices = np.random.default_rng(seed).integers(0, len(LABELS), 100_000 + seed)
        same_bits(hg.gather(ENCODED, indices), hg.one_hot(LABELS[indices], 7))

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(24)))


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_the_first_bad_index_is_named_on_any_thread_count(backend, threads):
    hg.set_num_threads(threads)
    labels = LABELS.copy()
    labels[[140_000, 150_001, 299_999]] = [7, 8, 9]
    with pytest.raises(IndexError, match=r"label 7 at position \(140000,\)"):
        hg.one_hot(labels, 7)


@pytest.mark.parametrize(("dtype", "wild"), [("i8", -(2**40)), ("i4", 2**30), ("u1", 250)])
def test_indices_that_change_during_a_call(backend, dtype, wild):
    indices, table, done = np.zeros(200_000, dtype), np.full((7, 3), 5), threading.Event()

    def meddle():
        while not done.is_set():
            indices[100_000::999] = wild
            indices[100_000::999] = 0

    with ThreadPoolExecutor(1) as thread:
        thread.submit(meddle)
        try:
            for _ in range(10):
                assert np.isin(hg.gather(table, indices, mode="fill"), [0, 5]).all()
                assert not hg.one_hot(indices, 20, mode="fill")[:, 1:].any()
                with suppress(IndexError):
                    assert (hg.gather(table, indices) == 5).all()
        finally:
            done.set()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_fork_after_use(compiled):
    code = """if True:
        import os, numpy as np, hotgather as hg
        labels = np.arange(10**6) % 7
        hg.set_num_threads(3)
        expected = hg.one_hot(labels, 7)
        if os.fork() == 0:
            good = hg.get_num_threads() == 1 and np.array_equal(hg.one_hot(labels, 7), expected)
            hg.set_num_threads(2)
            os._exit(0 if good and np.array_equal(hg.one_hot(labels, 7), expected) else 1)
        print(os.wait()[1], np.array_equal(hg.one_hot(labels, 7), expected))
    """
    assert run(code).stdout == "0 True\n"


def test_a_freed_result_is_recycled_and_overwritten(compiled):
    first = hg.one_hot(LABELS, 7)
    address, view = first.ctypes.data, first[1:]
    first[...] = np.nan
    del first
    assert _backend.cached_bytes() == 0  # the view still uses it
    del view
    second = hg.one_hot(LABELS, 7)
    assert second.ctypes.data == address
    same_bits(second, ENCODED)


def test_the_cache_keeps_to_its_limit(compiled):
    hg.set_cache_limit(20 * 2**20)
    results = [hg.tensor(size).fill(1.0) for size in [2**22, *[2**19] * 9, *[2**14] * 100]]
    while results:
        del results[0]
        assert _backend.cached_bytes() <= 20 * 2**20
    assert _backend.cached_bytes() > 0
    hg.set_cache_limit(0)
    hg.one_hot(LABELS, 7)
    assert _backend.cached_bytes() == 0


def test_a_recycled_array_is_ordinary(compiled):
    result = hg.one_hot(LABELS, 7)
    for rows in (400_000, 10):
        result.resize((rows, 7), refcheck=False)
        same_bits(result[: min(rows, len(LABELS))], ENCODED[:rows])
    np.ones(2**20)
    assert np._core.multiarray.get_handler_name() == "default_allocator"


def test_nothing_leaks(backend):
    data, indices, bad, out = np.zeros((9, 4)), np.arange(4), np.array([99]), np.empty((4, 4))

    def calls():
        for step in range(200):
            hg.gather(data, indices, out=out)
            hg.gather(data, [1, 2])
            hg.gather_nd(data, (indices, indices))
            hg.from_one_hot(hg.one_hot(indices, 4, off_value=step % 20 / 2, dtype=data.dtype))
            hg.tensor((2,)).fill(0.5, data.dtype)
            with suppress(IndexError):
                hg.gather(data, bad)
        gc.collect()
        return [sys.getrefcount(value) for value in (data, indices, bad, out)]

    tracemalloc.start()
    try:
        references, before = calls(), tracemalloc.get_traced_memory()[0]
        dtype_references = sys.getrefcount(data.dtype)
        assert calls() == references
        assert tracemalloc.get_traced_memory()[0] - before < 10_000
        assert abs(sys.getrefcount(data.dtype) - dtype_references) < 100
    finally:
        tracemalloc.stop()


def test_show_config(backend, capsys):
    hg.show_config()
    report = capsys.readouterr().out
    for fact in (hg.__version__, "numpy" if backend == "numpy" else "cython", "threads: 3", f"limit {2**26}"):
        assert fact in report


@pytest.mark.parametrize("call", [lambda: hg.set_num_threads(0), lambda: hg.set_cache_limit(-1)])
def test_bad_settings(call):
    with pytest.raises(ValueError, match="at least"):
        call()


@pytest.mark.parametrize(
    ("variables", "shown"),
    [
        ({"HOTGATHER_BACKEND": "numpy"}, "back end: numpy (HOTGATHER_BACKEND=numpy"),
        ({"HOTGATHER_BACKEND": "fast"}, "HOTGATHER_BACKEND must be one of"),
        ({"HOTGATHER_NUM_THREADS": "5", "OMP_NUM_THREADS": "7"}, "threads: 5"),
        ({"OMP_NUM_THREADS": "7,2"}, "threads: 7"),
        ({"HOTGATHER_NUM_THREADS": "many"}, "HOTGATHER_NUM_THREADS must be a whole number"),
        ({"HOTGATHER_CACHE_BYTES": "0"}, "limit 0"),
    ],
)
def test_environment(variables, shown):
    done = run("import hotgather; hotgather.show_config()", **variables)
    assert shown in done.stdout + done.stderr


def test_a_missing_extension():
    code = "import sys; sys.modules['hotgather._ext.cpu'] = None; import hotgather; hotgather.show_config()"
    assert "back end: numpy (the extension is not built" in run(code, HOTGATHER_BACKEND="").stdout
    assert "ImportError: HOTGATHER_BACKEND=cython" in run(code, HOTGATHER_BACKEND="cython").stderr


def test_cgroup_quotas(tmp_path):
    files = {
        "membership": "0::/jobs/mine",
        "cpu.max": "max 100000",
        "jobs/cpu.max": "250000 100000",
        "jobs/mine/cpu.max": "800000 100000",
        "cpu/cpu.cfs_quota_us": "50000",
        "cpu/cpu.cfs_period_us": "100000",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(_threads._cgroup_quotas(str(tmp_path), str(tmp_path / "membership"))) == [1, 3, 8]
