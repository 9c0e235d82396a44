"""Jobs inside a model or on a device, each against its library's own way.

Each kind of duel takes hotgather, or None for the way of its library. A call waits for its result.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from . import ours, peers
from .convert import Way, has_module, to_library
from .jobs import Job


@dataclass(frozen=True)
class Duel:
    name: str
    kind: str  # a key of KINDS
    job: Job

    @property
    def rivals(self) -> tuple[str, ...]:
        return (KINDS[self.kind][0],)

    def data(self, rng: np.random.Generator) -> Any:
        return self.job.data(rng)

    def inputs(self, rng: np.random.Generator) -> list[Any]:
        return self.job.inputs(rng)

    def ways(self, library: str, data: Any) -> list[Way]:
        return [KINDS[self.kind][1](self.job, data, import_module(library) if library == "hotgather" else None)]

    def is_supported(self) -> bool:
        return has_module("torch")


def _ours(hg: Any, job: Job, **options: Any) -> Callable[[Any, Any], Any]:
    if job.op == "one_hot":
        return lambda table, i: hg.one_hot(i, job.depth, axis=job.axis, dtype=job.dtype, **options)
    return lambda table, i: getattr(hg, job.op)(table, i, job.axis, **options)


def _torch_call(job: Job, hg: Any) -> Callable[[Any, Any], Any]:
    one_hot = import_module("torch").nn.functional.one_hot
    own = {
        "one_hot": lambda table, i: one_hot(i, job.depth).movedim(-1, job.axis).float().contiguous(),
        "gather": lambda table, i: table.index_select(job.axis, i.view(-1)).view(job.result_shape),
        "gather_elements": lambda table, i: table.gather(job.axis, i),
    }
    return own[job.op] if hg is None else _ours(hg, job)


def backward(job: Job, data: Any, hg: Any) -> Way:
    import torch

    table, upstream, call = torch.from_numpy(data).requires_grad_(), torch.ones(job.result_shape), _torch_call(job, hg)
    return Way("torch, with backward", lambda i: torch.autograd.grad(call(table, i), table, upstream)[0], torch.tensor)


def compiled(job: Job, data: Any, hg: Any) -> Way:
    import torch

    if hg is not None:
        import_module("hotgather.torch")
    torch.compiler.reset()
    table, call = None if data is None else torch.from_numpy(data), torch.compile(_torch_call(job, hg), fullgraph=True)
    return Way("torch.compile", lambda i: call(table, i), lambda i: torch.tensor(i).long())


def jitted(job: Job, data: Any, hg: Any) -> Way:
    if hg is None:
        return next(peers.jax(job, data))
    convert = to_library("jax", job, "")
    table, call = None if data is None else convert(data), import_module("jax").jit(_ours(hg, job, mode="fill"))
    return Way("jax.jit", lambda i: call(table, i).block_until_ready(), convert)


def eager(job: Job, data: Any, hg: Any) -> Way:
    if hg is not None:
        return ours.hotgather(job.via("jax"), data)[0]
    jax, convert = import_module("jax"), to_library("jax", job, "")
    if job.op == "one_hot":
        return Way("jax, eager", lambda i: jax.nn.one_hot(i, job.depth, dtype=job.dtype).block_until_ready(), convert)
    table = convert(data)
    return Way("jax, eager", lambda i: jax.numpy.take(table, i, job.axis).block_until_ready(), convert)


def cuda(job: Job, data: Any, hg: Any) -> Way:
    import torch

    def put(values: np.ndarray) -> Any:
        return torch.tensor(values, device="cuda")

    table, call = None if data is None else put(data), _torch_call(job, hg)

    def run(indices: Any) -> Any:
        result = call(table, indices)
        torch.cuda.synchronize()
        return result

    return Way("torch", run, lambda indices: put(indices).long())


def cupy(job: Job, data: Any, hg: Any) -> Way:
    import cupy as cp

    def own(table: Any, indices: Any) -> Any:
        if job.op == "gather":
            return cp.take(table, indices, job.axis)
        axis = job.axis % (indices.ndim + 1)
        classes = cp.arange(job.depth, dtype=indices.dtype).reshape(-1, *[1] * (indices.ndim - axis))
        return cp.equal(cp.expand_dims(indices, axis), classes, out=cp.empty(job.result_shape, job.dtype))

    table, call = None if data is None else cp.asarray(data), own if hg is None else _ours(hg, job)

    def run(indices: Any) -> Any:
        result = call(table, indices)
        cp.cuda.Device().synchronize()
        return result

    return Way("cupy", run, cp.asarray)


def opencl(job: Job, data: Any, hg: Any) -> Way:
    """PyOpenCL has no one-hot, so a bare fill stands for it. Its `take` is given an index for each element."""
    import pyopencl as cl
    from pyopencl import array, tools

    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    pool = tools.MemoryPool(tools.ImmediateAllocator(queue))

    def put(values: np.ndarray) -> Any:
        return array.to_device(queue, values, pool)

    def finished(result: Any) -> Any:
        queue.finish()
        return result

    if hg is not None:
        table, call = None if data is None else put(data), _ours(hg, job)
        return Way("hotgather", lambda i: finished(call(table, i)), put)
    if job.op == "one_hot":
        target, pattern = pool(job.nbytes), np.zeros(16, np.uint8)
        return Way("fill_buffer", lambda i: cl.enqueue_fill_buffer(queue, target, pattern, 0, job.nbytes).wait())
    flat, row = put(data.reshape(-1)), np.arange(data[0].size, dtype=job.index_dtype)
    return Way("take", lambda i: finished(array.take(flat, i)), lambda i: put((i[..., None] * len(row) + row).ravel()))


KINDS = {
    "backward": ("torch", backward),
    "compiled": ("torch", compiled),
    "jitted": ("jax", jitted),
    "eager": ("jax", eager),
    "cuda": ("torch", cuda),
    "cupy": ("cupy", cupy),
    "opencl": ("pyopencl", opencl),
}


def duels(kind: str, *jobs: Job) -> tuple[Duel, ...]:
    return tuple(Duel(f"{kind}-{job.name}", kind, job) for job in jobs)
