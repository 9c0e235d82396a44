"""Seeded random jobs for the sweep."""

import math

import numpy as np

from ..jobs import Job
from .anything import draw_anything
from .chance import DTYPES, Draw
from .habits import HABITS

KINDS = {"anything": draw_anything, **HABITS}
MOST_INDICES = 2**25  # peers widen indices to int64, and must fit in memory too


def draw_interface(draw: Draw, job: Job) -> Job:
    if job.sparse or job.batch_dims:  # not every rival has these
        return job
    simple = job.layout == "c" and job.mode == "raise" and not (job.out or job.letters) and len(job.shape) > 0
    choices = {
        "encoder": job.op == "one_hot",
        "torch": simple and job.op != "fill",
        "jax": simple and job.op not in ("fill", "multi_hot"),
        "onnx": simple and job.op in ("one_hot", "gather", "gather_elements", "gather_nd") and job.dtype == "float32",
        "xarray": simple and job.op in ("one_hot", "gather") and job.on == 1,
        "dask": simple and job.op == "one_hot" and job.on == 1,
        "pandas": simple and job.op == "one_hot" and job.on == 1 and job.encoded_shape == (job.shape[0], job.depth),
    }
    possible = [name for name, fits in choices.items() if fits]
    if not possible or draw.random() < 0.6:
        return job
    return job.via(draw.choice(possible))


def draw_job(draw: Draw, name: str, largest: float) -> Job:
    kind = "anything" if draw.random() < 0.5 else draw.choice(list(HABITS))
    dtype = draw.choice(DTYPES)
    items = max(draw.spread(100, largest) // np.dtype(dtype).itemsize, 2)
    job = KINDS[kind](draw, Job(name, "gather", (), dtype=dtype, kind=kind), items)
    return job if math.prod(job.shape) <= MOST_INDICES else draw_job(draw, name, largest)


def draw_jobs(seed: int, count: int, largest: float, plain: bool = False) -> list[Job]:
    """Interfaces are drawn last, so a job's number means the same call with and without `plain`."""
    draw = Draw(seed)
    jobs = [draw_job(draw, str(number), largest) for number in range(count)]
    return jobs if plain else [draw_interface(draw, job) for job in jobs]
