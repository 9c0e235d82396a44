"""What is particular to PyOpenCL's arrays: queues, events, views, kinds of memory and refusals."""

from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest
import random_arrays
from assertions import assert_same_bits
from devices import OpenCL, opencl_queue
from processes import run

import hotgather as hg

put, get = OpenCL.put, OpenCL.get
LABELS, TABLE = np.array([[2, 0, 1], [1, 1, 0]]), np.arange(12, dtype="f4").reshape(3, 4)


@pytest.fixture(autouse=True)
def cl():
    opencl_queue()
    import pyopencl
    import pyopencl.tools

    return pyopencl


@pytest.mark.parametrize(
    "call",
    [
        lambda data, labels, fill: hg.one_hot(labels, 3, mode="fill"),
        lambda data, labels, fill: hg.one_hot(labels, 300, mode="fill"),
        lambda data, labels, fill: hg.one_hot(labels, classes=[2, 9], mode="fill", off_value=fill),
        lambda data, labels, fill: hg.gather(data, labels, mode="clip"),
        lambda data, labels, fill: hg.gather(data, LABELS),
        lambda data, labels, fill: hg.gather(TABLE, labels, mode="fill", ignore_index=1, fill_value=fill),
        lambda data, labels, fill: hg.gather_nd(data, (labels, [0, 3, 9]), mode="wrap"),
    ],
)
def test_a_call_that_cannot_fail_follows_events_and_does_not_wait(cl, call):
    context = opencl_queue().context
    queue, writer, gate = cl.CommandQueue(context), cl.CommandQueue(context), cl.UserEvent(context)
    values = TABLE, LABELS, np.array(5, "f4")
    arrays = [cl.array.to_device(queue, np.zeros_like(value)) for value in values]
    for array, value in zip(arrays, values, strict=True):
        array.add_event(cl.enqueue_copy(writer, array.data, value, wait_for=[gate], is_blocking=False))
    with ThreadPoolExecutor(1) as thread:
        try:
            result = thread.submit(call, *arrays).result(timeout=120)  # if it waited, it would be for ever
        finally:
            gate.set_status(cl.command_execution_status.COMPLETE)
    assert result.queue == queue
    assert_same_bits(get(result), call(*values))


@pytest.mark.parametrize("layout", ["c", "fortran", "sliced", "reversed"])
@pytest.mark.parametrize(
    "call",
    [
        lambda data, labels, out: hg.one_hot(labels, 4, out=out),
        lambda data, labels, out: hg.one_hot(labels, 100, out=out),
        lambda data, labels, out: hg.one_hot(LABELS, 4, out=out),
        lambda data, labels, out: hg.gather(data, labels, out=out),
        lambda data, labels, out: hg.gather(TABLE, LABELS, out=out),
    ],
)
def test_out_in_any_layout_and_nothing_beside_it(call, layout):
    expected = call(TABLE, LABELS, None)
    out = put(random_arrays.with_layout(np.zeros_like(expected), layout))
    assert call(put(TABLE), put(LABELS), out) is out
    assert get(out).base.tobytes() == get(put(random_arrays.with_layout(expected, layout))).base.tobytes()


@pytest.mark.parametrize("is_sub_buffer", [False, True])
def test_out_may_be_the_data(cl, is_sub_buffer):
    data = cl.array.arange(opencl_queue(), 4096, dtype=np.int32)
    out = cl.array.Array(data.queue, 4096, data.dtype, data=data.data[: data.nbytes]) if is_sub_buffer else data
    hg.gather(data, put(np.arange(4096)[::-1]), out=out)
    assert out.get().tolist() == list(range(4096))[::-1]


@pytest.mark.parametrize("kind", ["pool", "shared virtual", "the host's"])
def test_kinds_of_memory(cl, kind):
    queue = opencl_queue()

    def from_host(size):  # eight bytes past an alignment
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR
        return cl.Buffer(queue.context, flags, hostbuf=np.zeros(size + 8, np.uint8)[8:])

    allocators = {
        "pool": lambda: cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue)),
        "shared virtual": lambda: cl.tools.SVMAllocator(queue.context, queue=queue),
        "the host's": lambda: from_host,
    }
    if kind == "shared virtual" and not cl.characterize.has_coarse_grain_buffer_svm(queue.device):
        pytest.skip("the device has no shared virtual memory")
    allocator = allocators[kind]()
    data, labels = (cl.array.to_device(queue, array, allocator) for array in (TABLE, LABELS))
    for depth in (4, 100):
        assert_same_bits(hg.one_hot(labels, depth).get(), hg.one_hot(LABELS, depth))
    result = hg.gather(data, labels)
    assert result.allocator is allocator
    assert_same_bits(result.get(), TABLE[LABELS])
    with pytest.raises(IndexError, match=r"index 2 at position \(0, 0\)"):
        hg.gather(data[:2], labels)


@pytest.mark.parametrize("depth", [3, 100])
def test_values_on_the_device(depth):
    on, off, fill = (put(np.array([0, value], "f2"))[1] for value in (3, -1, 7))
    result = hg.one_hot(put(LABELS), depth, on_value=on, off_value=off, fill_value=fill, ignore_index=1)
    expected = hg.one_hot(LABELS, depth, on_value=3, off_value=-1, fill_value=7, ignore_index=1, dtype="f2")
    assert_same_bits(get(result), expected)
    assert (
        get(hg.gather(put(np.ones((1, 8), "f2")), put(np.array(1)), mode="fill", fill_value=fill)).tolist() == [7] * 8
    )


@pytest.mark.parametrize("dtype", ["f2", ml_dtypes.bfloat16, ml_dtypes.int4])
def test_labels_of_types_that_opencl_lacks(dtype):
    assert_same_bits(get(hg.one_hot(put(LABELS.astype(dtype)))), hg.one_hot(LABELS))


def test_any_byte_but_zero_is_true():
    assert get(hg.one_hot(put(np.array([2, 0], "u1").view(bool)), 3)).tolist() == [[0, 1, 0], [1, 0, 0]]


def test_a_temporary_is_not_handed_out_while_it_is_in_use(cl):
    queue, other = (cl.CommandQueue(opencl_queue().context) for _ in range(2))
    pool, gate = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(other)), cl.UserEvent(queue.context)
    data, indices = cl.array.to_device(queue, TABLE, pool), cl.array.to_device(queue, np.arange(3))
    indices.add_event(gate)
    try:
        result = hg.take_along_axis(data.T, indices, None, mode="clip")
        assert pool.held_blocks == 0
    finally:
        gate.set_status(cl.command_execution_status.COMPLETE)
    assert result.get().tolist() == [0, 4, 8]


def test_sizes_of_one_width_share_their_programs(cl, monkeypatch):
    def run(size):
        labels = cl.array.to_device(opencl_queue(), np.arange(size))
        return hg.gather(hg.one_hot(labels, size), labels).get()

    run(8)
    monkeypatch.setattr(cl, "Program", None)
    for size in (12, 100):
        assert_same_bits(run(size), np.eye(size, dtype="f4"))


def test_rival_threads():
    def run(depth):
        return all(np.array_equal(get(hg.one_hot(put(LABELS), depth)), hg.one_hot(LABELS, depth)) for _ in range(20))

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(run, range(3, 11)))


def test_division_by_multiplying():
    from hotgather._opencl.views import divisor

    for size in [1, 2, 3, 7, 641, 2**30 + 1, 2**31 - 1, *np.random.default_rng(0).integers(1, 2**31, 200).tolist()]:
        _, multiplier, shift = divisor(size)
        assert multiplier < 2**32
        last = (2**31 - 1) // size * size
        assert all(n * multiplier >> shift == n // size for n in (size - 1, size, last - 1, last, 2**31 - 1))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: hg.multi_hot(x, 3), TypeError, "multi_hot has no OpenCL kernel"),
        (lambda x: hg.from_one_hot(x), TypeError, "from_one_hot has no OpenCL kernel"),
        (lambda x: hg.OneHot(3).decode(x), TypeError, r"pass `\.get\(\)`"),
        (lambda x: hg.one_hot(x, 3, sparse=True), TypeError, "SciPy array"),
        (lambda x: hg.one_hot(x, classes=["a"]), TypeError, "must be integers or an alphabet"),
        (lambda x: hg.one_hot(x, 3, dtype="U1"), TypeError, "must be numbers"),
        (lambda x: hg.gather(np.array(["a"]), x), TypeError, "must be numbers"),
        (lambda x: hg.gather(x, put(TABLE)), TypeError, "indices must be integers, not float32"),
        (lambda x: hg.one_hot(x, 3, on_value=x[0, 0], dtype="f4"), TypeError, "on_value has dtype int64"),
        (lambda x: hg.one_hot(x, 3, on_value=x), ValueError, "must be a single value"),
        (lambda x: hg.one_hot(x, 3, out=np.empty((2, 3, 3), "f4")), TypeError, "out is a ndarray"),
        (lambda x: hg.gather(x, [0], out=put(np.broadcast_to(np.int64(0), (1, 3)))), ValueError, "share memory"),
        (lambda x: hg.gather(x, [0], out=put(np.zeros((1, 3), "i4"))), TypeError, "out has dtype int32"),
        (lambda x: hg.one_hot(x.with_queue(None), 3), ValueError, "has a queue"),
        (lambda x: hg.one_hot(x.view("u1")[0, 1:9].view("i8"), 3), ValueError, "no multiple of its item size"),
        (lambda x: hg.one_hot(x, 2**50), MemoryError, "this device's limit"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call(put(LABELS))


def test_mixed_contexts_are_refused(cl):
    elsewhere = put(LABELS, cl.CommandQueue(cl.Context([opencl_queue().device])))
    with pytest.raises(TypeError, match="indices is in another OpenCL context"):
        hg.gather(put(TABLE), elsewhere)


@pytest.mark.resources
def test_offsets_past_two_to_the_31(cl):
    queue, depth = opencl_queue(), 2**30 + 1
    if queue.device.max_mem_alloc_size < 2 * depth:
        pytest.skip("needs a buffer of 2 GiB")
    labels = np.array([5, depth - 1])
    for off in (0, put(np.array(0, "u1"))):  # each strategy
        planes = hg.one_hot(put(labels), depth, dtype="u1", off_value=off)
        points = np.array([[0, 5], [1, depth - 1], [1, depth - 2]])
        assert hg.gather_nd(planes, put(points)).get().tolist() == [1, 1, 0]
        assert hg.gather(planes, put(labels), 1).get().tolist() == [[1, 0], [0, 1]]
        del planes


def test_another_queue_is_flushed_before_its_events_are_awaited(cl, monkeypatch):
    queue, other = (cl.CommandQueue(opencl_queue().context) for _ in range(2))
    data, indices = cl.array.to_device(queue, TABLE), cl.array.arange(other, 2, dtype=np.int32)
    flushed, flush = [], cl.CommandQueue.flush
    monkeypatch.setattr(cl.CommandQueue, "flush", lambda queue: flushed.append(queue) or flush(queue))
    assert_same_bits(hg.gather(data, indices).get(), TABLE[:2])
    assert flushed == [other]


def test_a_temporary_past_the_device_s_limit_is_refused():
    count = opencl_queue().device.max_mem_alloc_size // 8 + 1
    with pytest.raises(MemoryError, match=rf"a temporary of shape \({count},\)"):
        hg.gather(np.broadcast_to(np.zeros(1), count), put(np.array([0])))


def test_a_subnormal_label_on_a_device_that_flushes_them():
    code = """if True:
        import numpy as np, pyopencl as cl, pyopencl.array, hotgather as hg
        queue = cl.CommandQueue(cl.create_some_context(interactive=False))
        print(hg.one_hot(cl.array.to_device(queue, np.float32([-0.0])), 2).get().tolist())
        hg.one_hot(cl.array.to_device(queue, np.float32([1e-40])), 2)
    """
    done = run(code, PYOPENCL_BUILD_OPTIONS="-cl-denorms-are-zero")
    assert done.stdout.strip() == "[[1.0, 0.0]]"
    assert "is not a whole number" in done.stderr
