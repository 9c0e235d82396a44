"""Stress the pool and the cache: rival callers, failed calls, forks during calls, and an exit while all that goes on.

`tools/matrix` runs all of this. `tools/sanitize thread` runs it with `--no-forks`, because ThreadSanitizer cannot
follow a thread that starts in the child of a threaded process. It takes that thread for one of the parent's.
"""

import faulthandler
import itertools
import os
import sys
import threading
import time
import traceback
from typing import NoReturn

import numpy as np

import hotgather as hg
from hotgather._ext import cache, pool

CALLERS, ROUNDS, FORKS = 3, 300, 20
PATIENCE = 300  # seconds, after which a process counts as hung


def one_round(rng: np.random.Generator) -> None:
    """Each kind of kernel once, on a random number of threads, checked against NumPy."""
    hg.set_num_threads(int(rng.integers(2, 7)))
    depth, width = rng.integers(2, 40, 2)
    labels, table = rng.integers(0, depth, rng.integers(2, 3000)), rng.random((depth, width))
    encoded = hg.one_hot(labels, depth)
    assert np.array_equal(encoded, labels[:, None] == np.arange(depth))
    assert np.array_equal(hg.one_hot(labels, depth, axis=0), encoded.T)
    assert np.array_equal(hg.from_one_hot(encoded), labels)
    assert np.array_equal(hg.gather(table, labels), table[labels])
    assert np.array_equal(hg.take_along_axis(table, labels[:, None], axis=0), table[labels])
    words = [f"word {number}" for number in range(depth)]
    assert np.array_equal(hg.one_hot(np.array(words)[labels], classes=words), encoded)
    assert (hg.tensor(encoded.shape).fill(7) == 7).all()

    labels[rng.integers(len(labels))] = depth
    try:
        hg.gather(table, labels)
    except IndexError:
        time.sleep(rng.choice([0, 0.001]))  # so that the next call finds the workers now awake, now asleep
    else:
        raise AssertionError("a bad index went unnoticed")


def rounds(seed: int, count: int | None) -> None:
    rng = np.random.default_rng(seed)
    for _ in itertools.islice(itertools.count(), count):
        one_round(rng)


def die(error: BaseException | None) -> NoReturn:
    traceback.print_exception(error)
    os._exit(1)


def start_callers(count: int | None) -> list[threading.Thread]:
    callers = [threading.Thread(target=rounds, args=(seed, count), daemon=True) for seed in range(CALLERS)]
    for caller in callers:
        caller.start()
    return callers


def fork_and_call(seed: int) -> None:
    if (child := os.fork()) == 0:
        rounds(seed, 3)
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0, "a forked child failed"


def main() -> None:
    faulthandler.dump_traceback_later(PATIENCE, exit=True)
    threading.excepthook = lambda failure: die(failure.exc_value)
    pool.set_share(1)  # even small inputs are shared out
    cache.set_period(0.002)  # the janitor comes and goes all the time

    for caller in start_callers(ROUNDS):
        caller.join()
    print(f"{CALLERS} rival callers made {ROUNDS} rounds of calls each")

    start_callers(None)
    if "--no-forks" in sys.argv:
        time.sleep(0.2)
    else:
        for seed in range(FORKS):
            time.sleep(0.01)
            fork_and_call(seed)
        print(f"{FORKS} children, forked during calls, each ran a pool of their own")
    print("exiting while callers and workers are busy")


if __name__ == "__main__":
    main()
