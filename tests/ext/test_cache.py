"""Recycled results, and memory that follows demand."""

import re
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from assertions import assert_same_bits
from processes import linux_only, status_bytes, thread_count, wait_until

import hotgather as hg
from hotgather import _settings

MB = 2**20
LABELS = np.arange(300_000) % 7
ENCODED = np.eye(7, dtype="f4")[LABELS]


@pytest.fixture(autouse=True)
def empty_cache():
    limit = _settings.cache_limit
    hg.set_cache_limit(0)
    hg.set_cache_limit(64 * MB)
    yield
    hg.set_cache_limit(limit)


def test_a_freed_result_is_recycled_and_overwritten(compiled):
    first = hg.one_hot(LABELS, 7)
    address, view = first.ctypes.data, first[1:]
    first[...] = np.nan
    del first
    assert _settings.cached_bytes() == 0  # the view still uses it
    del view
    second = hg.one_hot(LABELS, 7)
    assert second.ctypes.data == address
    assert_same_bits(second, ENCODED)


def test_the_cache_keeps_to_its_limit(compiled):
    hg.set_cache_limit(20 * 2**20)
    results = [hg.tensor(size).fill(1.0) for size in [2**22, *[2**19] * 9, *[2**14] * 100]]
    while results:
        del results[0]
        assert _settings.cached_bytes() <= 20 * 2**20
    assert _settings.cached_bytes() > 0
    hg.set_cache_limit(0)
    hg.one_hot(LABELS, 7)
    assert _settings.cached_bytes() == 0


def test_a_recycled_array_is_ordinary(compiled):
    result = hg.one_hot(LABELS, 7)
    for rows in (400_000, 10):
        result.resize((rows, 7), refcheck=False)
        assert_same_bits(result[: min(rows, len(LABELS))], ENCODED[:rows])
    np.ones(2**20)
    assert np._core.multiarray.get_handler_name() == "default_allocator"


def with_the_cache(test):
    only_compiled = pytest.mark.parametrize("in_new_process", ["cython"] * (hg.backend() == "cython"), indirect=True)
    return linux_only(pytest.mark.resources(only_compiled(test)))


def ones(nbytes):
    return hg.tensor(int(nbytes)).fill(np.uint8(1))


def page_faults():
    resource = import_module("resource")
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt


def varying_sizes(kept):
    """The most that was live and cached, and that the process grew, over the peak of what was live."""
    rng, results, peak, most = np.random.default_rng(0), [], 0, 0
    before = status_bytes("VmRSS")

    def held():
        return sum(result.nbytes for result in results) + _settings.cached_bytes()

    for size in MB * 2 ** rng.uniform(-2, np.log2(62), 200):
        results.append(ones(size))
        peak = max(peak, sum(result.nbytes for result in results))
        most = max(most, held() / max(peak, 16 * MB))
        if len(results) > kept:
            del results[rng.integers(len(results))]
        most = max(most, held() / max(peak, 16 * MB))
    return most, (status_bytes("VmHWM") - before) / peak


@with_the_cache
@pytest.mark.parametrize("kept", [0, 1, 5])
def test_memory_follows_the_peak_of_live_results(in_new_process, kept):
    counted, resident = in_new_process(varying_sizes, kept)
    assert counted <= 1.5
    assert resident < 1.7  # pages round up


def faults_in_a_steady_loop(sizes):
    hg.set_num_threads(1)
    for _ in range(4):
        before = page_faults()
        for size in sizes:
            [ones(each * MB) for each in np.atleast_1d(size)]
    return page_faults() - before


@with_the_cache
@pytest.mark.parametrize("sizes", [[40], [40, 20], [60, 35], [60, 25, 10], [1, 40, 39, 8], [[0.5] * 16, 8]], ids=str)
def test_a_steady_loop_needs_no_new_pages(in_new_process, sizes, monkeypatch):
    monkeypatch.setenv("NUMPY_MADVISE_HUGEPAGE", "0")  # so that each megabyte would count
    assert in_new_process(faults_in_a_steady_loop, sizes) < 100


def faults_after_a_change_of_size():
    hg.set_num_threads(1)
    hg.set_cache_limit(64 * MB)
    [ones(32 * MB) for _ in range(2)]
    for _ in range(20):
        before = page_faults()
        ones(MB)
    return page_faults() - before


@with_the_cache
def test_the_blocks_of_an_earlier_loop_make_way(in_new_process):
    assert in_new_process(faults_after_a_change_of_size) < 100


def after_the_last_call():
    hg.set_num_threads(3)
    threads, resident = thread_count(), status_bytes("VmRSS")
    assert 2 * import_module("hotgather._ext.cache").set_period(0.2) < 10
    for _ in range(2):  # the second time, the threads must start again
        results = [ones(size * MB) for size in (100, 20, 20, 5, 5, 1)]
        late, small = results.pop(0), ones(MB)
        del results
        assert wait_until(lambda: thread_count() == threads)
        del late
        assert _settings.cached_bytes() == 0
        assert small.all()
    return status_bytes("VmRSS") - resident


@with_the_cache
def test_the_cache_and_the_threads_go_when_calls_stop(in_new_process):
    assert in_new_process(after_the_last_call) < 8 * MB


def growth_for_few_labels():
    before = status_bytes("VmRSS")
    for _ in range(3):
        assert hg.one_hot(np.arange(256), 2**19)[255, 255] == 1
        assert hg.tensor(2**25).fill(0.0)[-1] == 0
    return status_bytes("VmHWM") - before


@linux_only
@pytest.mark.resources
def test_numpys_switch_for_huge_pages_is_followed(in_new_process, monkeypatch):
    with open("/sys/kernel/mm/transparent_hugepage/enabled") as setting:
        if "[always]" in setting.read():
            pytest.skip("the system uses huge pages unasked")
    monkeypatch.setenv("NUMPY_MADVISE_HUGEPAGE", "0")
    assert in_new_process(growth_for_few_labels) < 16 * MB


def lazily_freed_bytes():
    ones(64 * MB)
    return int(re.search(r"LazyFree:\s*(\d+) kB", Path("/proc/self/smaps_rollup").read_text())[1]) * 1024


@linux_only
@pytest.mark.resources
@with_the_cache
def test_the_system_may_take_back_a_kept_block_of_small_pages(in_new_process, monkeypatch):
    monkeypatch.setenv("NUMPY_MADVISE_HUGEPAGE", "0")
    assert in_new_process(lazily_freed_bytes) > 32 * MB
