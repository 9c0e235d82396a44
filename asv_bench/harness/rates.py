"""What the machine itself can do, as a measure that moves with it."""

import timeit

import numpy as np

from .jobs import Job


def floor_seconds(job: Job) -> float:
    """The time for NumPy to fill (encodings and fills) or copy (gathers and decoding) a warm `job.nbytes` buffer."""
    target = np.ones(job.nbytes, np.uint8)
    if job.encodes or job.op == "fill":
        timer = timeit.Timer("target.fill(0)", globals={"target": target})
    else:
        timer = timeit.Timer("target[...] = source", globals={"target": target, "source": target.copy()})
    calls = max(1, min(1000, 2**23 // max(job.nbytes, 1)))
    return min(timer.repeat(5, calls)) / calls
