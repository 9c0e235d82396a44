"""The workers: that they work, and that they leave the process as they found it."""

import os
import platform
import threading
import warnings
from importlib import import_module

import numpy as np
import pytest
from processes import linux_only, run, thread_count

import hotgather as hg

LABELS = np.arange(10**6) % 7


def large_call():
    return np.array_equal(hg.one_hot(LABELS, 7).argmax(1), LABELS)


def a_worker_helps():
    """The caller may finish before a worker is up, so it may take several calls."""
    if hg.backend() == "numpy":
        return large_call()
    times_helped = import_module("hotgather._ext.pool").times_helped
    before = times_helped()
    return any(large_call() and times_helped() > before for _ in range(500))


def test_a_large_call_uses_a_worker_unless_told_not_to(compiled):
    threads, times_helped = hg.get_num_threads(), import_module("hotgather._ext.pool").times_helped
    try:
        hg.set_num_threads(2)
        assert a_worker_helps()
        hg.set_num_threads(1)
        before = times_helped()
        assert large_call()
        assert times_helped() == before
    finally:
        hg.set_num_threads(threads)


def forks_after_large_calls():
    hg.set_num_threads(3)
    for _ in range(5):
        assert a_worker_helps()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            child = os.fork()
        if child == 0:
            starts_alone = hg.get_num_threads() == 1 and large_call()
            hg.set_num_threads(2)
            os._exit(0 if starts_alone and a_worker_helps() else 1)
        assert thread_count() == 1  # which is what Python's warning about forks goes by
        assert not caught
        assert os.waitpid(child, 0)[1] == 0


@linux_only
@pytest.mark.resources
def test_fork_after_large_calls(in_new_process):
    in_new_process(forks_after_large_calls)


def calls_on_a_small_stack():
    hg.set_num_threads(3)
    table, good = np.eye(7, dtype="f4"), []

    def calls():
        for out in (None, np.empty((len(LABELS), 7), "f4")):
            good.append(np.array_equal(hg.one_hot(LABELS, 7, out=out).argmax(1), LABELS))
            good.append(np.array_equal(hg.from_one_hot(hg.gather(table, LABELS, out=out)), LABELS))
        good.append(hg.gather_nd(table, (LABELS, LABELS)).all() and hg.tensor(10**6).fill(1).all())

    # Python keeps a margin of the stack to itself, and NumPy then refuses to run in what is left of less.
    threading.stack_size(2**17)
    thread = threading.Thread(target=calls)
    thread.start()
    thread.join()
    return good


@pytest.mark.resources
@pytest.mark.skipif(platform.machine() != "x86_64", reason="elsewhere the smallest stack is larger")
def test_threads_with_the_smallest_stack(in_new_process):
    assert in_new_process(calls_on_a_small_stack) == [True] * 5


@linux_only
@pytest.mark.resources
def test_our_threads_take_no_signal_that_the_program_waits_for():
    code = """if True:
        import os, signal, numpy as np, hotgather as hg
        hg.set_num_threads(3)
        hg.one_hot(np.zeros(10**6, int), 7)
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
        os.kill(os.getpid(), signal.SIGTERM)
        print(signal.sigwait({signal.SIGTERM}) == signal.SIGTERM)
    """
    assert run(code, OPENBLAS_NUM_THREADS="1").stdout == "True\n"
