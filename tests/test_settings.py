"""The settings, and calls that run side by side."""

import gc
import multiprocessing
import os
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module

import numpy as np
import pytest
from assertions import assert_same_bits
from processes import run

import hotgather as hg
from hotgather import _settings
from hotgather._ext.threads import _cgroup_quotas

LABELS = np.arange(300_000) % 7
ENCODED = np.eye(7, dtype="f4")[LABELS]


@pytest.fixture(autouse=True)
def settings():
    threads, limit = hg.get_num_threads(), _settings.cache_limit
    hg.set_num_threads(3)
    hg.set_cache_limit(0)
    hg.set_cache_limit(2**26)
    yield
    hg.set_num_threads(threads)
    hg.set_cache_limit(limit)


def test_concurrent_callers(backend):
    def work(seed):
        indices = np.random.default_rng(seed).integers(0, len(LABELS), 100_000 + seed)
        assert_same_bits(hg.gather(ENCODED, indices), hg.one_hot(LABELS[indices], 7))

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(24)))


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.every_vector_level
def test_the_first_bad_index_is_named_on_any_thread_count(backend, threads):
    hg.set_num_threads(threads)
    labels = LABELS.copy()
    labels[[140_000, 150_001, 299_999]] = [7, 8, 9]
    with pytest.raises(IndexError, match=r"label 7 at position \(140000,\)"):
        hg.one_hot(labels, 7)


@pytest.mark.parametrize(("dtype", "wild"), [("i8", -(2**40)), ("i4", 2**30), ("u1", 250)])
@pytest.mark.parametrize("count", [2000, 200_000])
@pytest.mark.every_vector_level
def test_indices_that_change_during_a_call(backend, dtype, wild, count):
    indices, table, done = np.zeros(count, dtype), np.full((7, 3), 5), threading.Event()
    wide = np.full((len(indices), 3), 5)

    def meddle():
        while not done.is_set():
            indices[count // 2 :: 999] = wild
            indices[count // 2 :: 999] = 0

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)  # or each NumPy call would wait its turn for milliseconds
    with ThreadPoolExecutor(1) as thread:
        thread.submit(meddle)
        try:
            for _ in range(10 if count > 2000 else 200):
                assert np.isin(hg.gather(table, indices, mode="fill"), [0, 5]).all()
                assert not hg.one_hot(indices, 20, mode="fill")[:, 1:].any()
                assert np.isin(hg.take_along_axis(wide, indices[:, None], 1, mode="fill"), [0, 5]).all()
                assert np.isin(hg.gather_nd(table, (indices, indices), mode="fill"), [0, 5]).all()
                with suppress(IndexError):
                    assert (hg.gather(table, indices) == 5).all()
        finally:
            done.set()
            sys.setswitchinterval(interval)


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
        assert tracemalloc.get_traced_memory()[0] - before < 20_000  # less than one array for each call
        assert abs(sys.getrefcount(data.dtype) - dtype_references) < 100
    finally:
        tracemalloc.stop()


def test_show_config(backend, capsys):
    hg.set_num_threads(3)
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
        ({"PYTHON_CPU_COUNT": "9"}, "threads: 9"),
        ({"PYTHON_CPU_COUNT": "9", "OMP_NUM_THREADS": "7"}, "threads: 7"),
        ({"PYTHON_CPU_COUNT": "default"}, "threads: "),
        ({"HOTGATHER_NUM_THREADS": "many"}, "HOTGATHER_NUM_THREADS must be a whole number"),
        ({"HOTGATHER_CACHE_BYTES": "0"}, "limit 0"),
    ],
)
def test_environment(variables, shown):
    done = run("import hotgather; hotgather.show_config()", **variables)
    assert shown in done.stdout + done.stderr


WORKERS = """
import multiprocessing, sys
import hotgather as hg

def report():
    print(hg.get_num_threads())
    hg.set_num_threads(3)
    print(hg.get_num_threads())

if __name__ == "__main__":
    hg.set_num_threads(7)
    multiprocessing.get_context(sys.argv[1]).Process(target=report).start()
"""


@pytest.mark.parametrize("method", [name for name in multiprocessing.get_all_start_methods() if "loky" not in name])
@pytest.mark.parametrize(("variable", "start"), [("", "1"), ("5", "5")])
def test_a_worker_starts_with_one_thread(method, variable, start, tmp_path):
    (script := tmp_path / "workers.py").write_text(WORKERS)
    done = run(script, method, HOTGATHER_NUM_THREADS=variable, PYTHONPATH=os.pathsep.join(sys.path))
    assert done.stdout.split() == [start, "3"], done.stderr


@pytest.mark.skipif(sys.version_info < (3, 15), reason="lazy imports are new in Python 3.15")
@pytest.mark.parametrize("name", sorted({hg.backend(), "numpy"}))
def test_the_set_up_runs_under_lazy_imports(name, monkeypatch):
    monkeypatch.setenv("HOTGATHER_BACKEND", name)
    code = """if True:
        import hotgather as hg, numpy as np
        hg.one_hot(np.zeros(10**5, int), 7)
        hg.one_hot('A', classes=hg.DNA), hg.from_one_hot([[1]]), hg.gather([None], [0])  # these use the fallback's too
        import os; os.environ.clear()
        hg.show_config()
    """
    eager, lazy = (run(code, PYTHON_LAZY_IMPORTS=mode, HOTGATHER_NUM_THREADS="5").stdout for mode in ("normal", "all"))
    assert lazy == eager
    assert "threads: 5" in lazy


def test_the_import_names_every_encoding():
    done = run("import hotgather; print(hotgather.backend())", PYTHONWARNDEFAULTENCODING="1", PYTHONWARNINGS="error")
    assert done.stdout.split() == [hg.backend()], done.stderr


def test_a_missing_extension():
    code = "import sys; sys.modules['hotgather._ext.cpu'] = None; import hotgather; hotgather.show_config()"
    assert "back end: numpy (the extension is not built" in run(code, HOTGATHER_BACKEND="").stdout
    assert "ImportError: HOTGATHER_BACKEND=cython" in run(code, HOTGATHER_BACKEND="cython").stderr


@pytest.mark.parametrize(
    ("membership", "quotas"),
    [
        ("0::/jobs/my job", [3, 8]),
        ("5:memory:/jobs\n3:cpu,cpuacct:/jobs/mine\n2:cpuset:/other", [2, 4]),
        ("1:cpu:/not/mounted/in/this/container", [5]),
    ],
)
def test_cgroup_quotas(tmp_path, membership, quotas):
    files = {
        "membership": membership,
        "cpu.max": "max 100000",
        "jobs/cpu.max": "250000 100000",
        "jobs/my job/cpu.max": "800000 100000",
    }
    version_1 = {"cpu,cpuacct": -1, "cpu,cpuacct/jobs": 400, "cpu,cpuacct/jobs/mine": 150, "cpu,cpuacct/other": 1}
    for folder, quota in (version_1 if "cpuacct" in membership else {"cpu": 500}).items():
        files |= {f"{folder}/cpu.cfs_quota_us": f"{quota}\n", f"{folder}/cpu.cfs_period_us": "100\n"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert sorted(_cgroup_quotas(str(tmp_path), str(tmp_path / "membership"))) == quotas


def test_cache_sizes(compiled, tmp_path):
    cache_sizes = import_module("hotgather._ext.cpu").cache_sizes
    assert cache_sizes(tmp_path) == (2**19, 2**25)
    for number, (level, size) in enumerate([(1, "48K"), (2, "1280K"), (3, "12288K"), (4, "unknown")]):
        (tmp_path / f"index{number}").mkdir()
        (tmp_path / f"index{number}" / "level").write_text(f"{level}\n")
        (tmp_path / f"index{number}" / "size").write_text(f"{size}\n")
    assert cache_sizes(tmp_path) == (1280 * 1024, 12 * 2**20)
