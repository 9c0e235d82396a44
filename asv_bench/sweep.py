"""Race seeded random jobs, which nobody tuned for, and list the worst first."""

import argparse
import math
import random
import statistics
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from harness import peers
from harness.jobs import ALPHABET, Job, Shape
from harness.race import Row, Settings, duration, race
from harness.rates import floor_seconds

OPERATIONS = {
    "one_hot": 6, "gather": 6, "gather_elements": 2, "take_along_axis": 2, "gather_nd": 2,
    "multi_hot": 1, "from_one_hot": 2, "fill": 1,
}  # fmt: skip
DTYPES = ["float32", "float32", "uint8", "int16", "float16", "int32", "float64", "int64", "complex128"]
INDEX_DTYPES = ["int64", "int64", "int64", "int32", "int32", "int16", "uint16", "uint8", "int8", "uint32"]
LARGE = 2**20  # the fallback is judged on results of at least this many bytes
MOST_INDICES = 2**25  # peers widen indices to int64, and must fit in memory too


class Draw(random.Random):
    def spread(self, low: float, high: float) -> int:
        """A whole number whose logarithm is uniform."""
        return max(round(math.exp(self.uniform(math.log(low), math.log(max(low, high))))), 1)

    def shape(self, size: int, rank: int) -> Shape:
        """Sizes whose product is near `size`. Many are 1, 2 or 3."""
        sizes = []
        for _ in range(rank - 1):
            sizes.append(min(self.choice([1, 2, 3, self.spread(2, size**0.7), self.spread(2, size**0.7)]), size))
            size = max(size // sizes[-1], 1)
        sizes += [size] * min(rank, 1)
        self.shuffle(sizes)
        return tuple(sizes)

    def rarely(self, usual: str, *others: str) -> str:
        return usual if self.random() < 0.7 else self.choice(others)


def draw_encoding(draw: Draw, job: Job, items: int) -> Job:
    depth = draw.spread(2, min(100_000 if draw.random() < 0.4 else 64, items))
    rank = draw.choice([1, 1, 2, 2, 3, 4]) if items >= 2 * depth else 0
    shape = draw.shape(items // depth, rank)
    if job.op == "multi_hot":
        return replace(job, depth=depth, shape=(*shape, draw.spread(1, min(depth, 50))))
    job = replace(job, depth=depth, shape=shape, axis=draw.choice([rank, draw.randint(0, rank)]))
    if job.op == "one_hot" and job.dtype != "complex128" and draw.random() < 0.2:
        job = replace(job, on=7, off=2)
    return replace(job, letters=job.op == "one_hot" and rank > 0 and depth < len(ALPHABET) and draw.random() < 0.15)


def draw_gather(draw: Draw, job: Job, items: int) -> Job:
    itemsize = np.dtype(job.dtype).itemsize
    row = draw.choice([1, 1, 2, 3, draw.spread(1, 64), draw.spread(1, 2**20 // itemsize), draw.spread(1, 4096)])
    row = min(row, items)
    outer = 1 if job.op == "gather_nd" or draw.random() < 0.6 else draw.spread(1, items // row)
    count = max(items // row // outer, 1)
    size = draw.spread(2, max(min(count * 30, 2**28 // (itemsize * row * outer)), 2))
    before = draw.shape(outer, draw.randint(1, 2)) if outer > 1 else ()
    after = draw.shape(row, draw.randint(1, 2)) if row > 1 else ()
    if job.op in ("gather_elements", "take_along_axis"):
        return replace(job, data_shape=(*before, size, *after), shape=(*before, count, *after), axis=len(before))
    shape = draw.shape(count, draw.randint(int(count > 1), 2))
    if job.op == "gather":
        return replace(job, data_shape=(*before, size, *after), shape=shape, axis=len(before))
    coordinates = draw.randint(1, 3)
    return replace(job, data_shape=draw.shape(size, coordinates) + after, shape=(*shape, coordinates))


def draw_interface(draw: Draw, job: Job) -> Job:
    plain = job.layout == "c" and job.mode == "raise" and not (job.out or job.letters) and len(job.shape) > 0
    choices = {
        "encoder": job.op == "one_hot",
        "torch": plain and job.op != "fill",
        "jax": plain and job.op not in ("fill", "multi_hot"),
        "onnx": plain and job.op in ("one_hot", "gather", "gather_elements", "gather_nd") and job.dtype == "float32",
        "xarray": plain and job.op in ("one_hot", "gather") and job.on == 1,
        "dask": plain and job.op == "one_hot" and job.on == 1,
        "pandas": plain and job.op == "one_hot" and job.on == 1 and job.encoded_shape == (job.shape[0], job.depth),
    }
    possible = [name for name, fits in choices.items() if fits]
    if not possible or draw.random() < 0.6:
        return job
    return job.via(draw.choice(possible))


def draw_job(draw: Draw, name: str, largest: int) -> Job:
    op = draw.choices(list(OPERATIONS), list(OPERATIONS.values()))[0]
    dtype = draw.choice(DTYPES[:-1] if op == "from_one_hot" else DTYPES)
    items = max(draw.spread(100, largest) // np.dtype(dtype).itemsize, 2)
    if op == "fill":
        return Job(name, op, draw.shape(items, draw.randint(1, 5)), dtype=dtype, on=draw.choice([0, 1, 7]))
    job = Job(name, op, (), dtype=dtype, order=draw.rarely("random", "sorted", "repeated"))
    if op == "from_one_hot":
        job = replace(job, layout=draw.rarely("c", "fortran", "sliced"))  # a broadcast one would have empty rows
    else:
        job = replace(job, layout=draw.rarely("c", "fortran", "sliced", "broadcast"))
        modes = ["fill"] if job.encodes else ["fill", "clip", "wrap"]
        job = replace(job, mode=draw.rarely("raise", *modes), out=draw.random() < 0.15)
    job = (draw_encoding if job.encodes or op == "from_one_hot" else draw_gather)(draw, job, items)
    if math.prod(job.shape) > MOST_INDICES:
        return draw_job(draw, name, largest)
    fitting = [dtype for dtype in INDEX_DTYPES if np.max(job.sizes) <= np.iinfo(dtype).max]
    return draw_interface(draw, replace(job, index_dtype="uint8" if job.letters else draw.choice(fitting)))


def describe(job: Job) -> str:
    usual = Job(job.name, job.op, job.shape)
    unusual = (f"{key}={value}" for key, value in vars(job).items() if value != getattr(usual, key) and key != "rivals")
    return f"#{job.name} {job.op} {job.shape} {' '.join(unusual)}"


def report(title: str, rows: Sequence[Row], ratio: Callable[[Row], float], shown: int) -> None:
    ranked = sorted(rows, key=ratio)
    if ranked:
        mean, losses = statistics.geometric_mean(map(ratio, rows)), sum(ratio(row) < 1 for row in rows)
        print(f"\n{title}: geometric mean {mean:.2f}x over {len(rows)} jobs, {losses} under 1x")
    for row in ranked[:shown]:
        times = f"ours {duration(row.ours['default'])}, {row.fastest} {duration(row.peers[row.fastest])}"
        print(f"{ratio(row):6.2f}x  {describe(row.job)}  [{times}]")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=200, help="how many to draw")
    parser.add_argument("--only", nargs="+", metavar="NUMBER", help="run only these of the drawn jobs")
    parser.add_argument("--largest", type=float, default=1e9, help="the largest result, in bytes")
    parser.add_argument("--peers", default=",".join(peers.GENERAL))
    parser.add_argument("--seconds", type=float, default=0.05, help="the time spent on each figure")
    parser.add_argument("--fallback", action="store_true", help="also race the fallback against NumPy, on large jobs")
    parser.add_argument("--show", type=int, default=15, help="how many of the worst to list")
    arguments = parser.parse_args()

    draw = Draw(arguments.seed)
    jobs = [draw_job(draw, str(number), arguments.largest) for number in range(arguments.jobs)]
    jobs = [job for job in jobs if not arguments.only or job.name in arguments.only]
    variants = ["default", "fallback"] if arguments.fallback else ["default"]
    rows = race(jobs, Settings(arguments.seconds, arguments.seed), variants, arguments.peers.split(","))
    report("Against the fastest peer", rows, Row.ratio, arguments.show)

    large = [row for row in rows if row.job.nbytes >= LARGE and not row.job.rivals]
    floors = {row.job: floor_seconds(row.job) for row in large}
    report("Against a plain fill or copy", large, lambda row: floors[row.job] / row.ours["default"], arguments.show)
    if arguments.fallback:
        by_numpy = [
            Row(r.job, {"default": r.ours["fallback"]}, {k: s for k, s in r.peers.items() if k.startswith("np")})
            for r in large
        ]
        report("The fallback against NumPy", by_numpy, Row.ratio, arguments.show)


if __name__ == "__main__":
    main()
