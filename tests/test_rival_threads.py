"""Calls from several threads at once. They truly race only where Python has no GIL."""

import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from processes import run

import hotgather as hg

RIVALS = 4


def race(work):
    start = threading.Barrier(RIVALS)

    def rival(number):
        start.wait()
        work(number)

    with ThreadPoolExecutor(RIVALS) as threads:
        list(threads.map(rival, range(RIVALS)))


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs free-threaded Python")
def test_the_gil_stays_off():
    done = run("import sys, hotgather as hg; hg.one_hot(['a'] * 5000, classes=['a']); print(sys._is_gil_enabled())")
    assert (done.stdout.strip(), done.stderr) == ("False", "")


def test_plans_come_and_go(backend):
    """There are more than are remembered, and rivals ask for the same ones at about the same time."""
    labels, table = np.array([1, 0]), np.arange(6).reshape(2, 3)

    def work(_):
        for number in range(2, 1500):
            depth, letters = 2 + number % 150, "AB" + chr(200 + number % 40)
            assert hg.one_hot(labels, depth).shape == (2, depth)
            assert hg.one_hot("BA", classes=letters).tolist() == [[0, 1, 0], [1, 0, 0]]
            assert hg.gather(table, labels + 1, mode="fill", fill_value=depth).tolist() == [[depth] * 3, [3, 4, 5]]
            assert hg.from_one_hot(table * labels[:, None], missing=depth).tolist() == [2, depth]

    race(work)


def test_look_ups_and_large_results(backend):
    labels = np.arange(20_000) % 7

    def work(_):
        for number in range(30):
            words = [f"{number} {column}" for column in range(7)]
            texts = np.array(words)[labels]
            for given in (texts, texts.tolist()):
                assert np.array_equal(hg.from_one_hot(hg.one_hot(given, classes=words)), labels)

    race(work)


@pytest.mark.parametrize("make", [lambda n: 1000 + n % 2, lambda n: f"word {n % 2}"], ids=["ints", "words"])
def test_a_list_that_another_thread_changes(backend, make):
    labels, classes, interval = [make(n) for n in range(3000)], [make(0), make(1)], sys.getswitchinterval()

    def work(rival):
        for _ in range(100):
            if rival % 2:
                labels[:] = [make(n) for n in range(3000)]
            else:
                assert hg.one_hot(labels, classes=classes).sum(0).tolist() == [1500, 1500]

    sys.setswitchinterval(1e-5)
    try:
        race(work)
    finally:
        sys.setswitchinterval(interval)
