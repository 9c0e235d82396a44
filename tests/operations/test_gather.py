import tracemalloc

import numpy as np
import pytest
from assertions import assert_same_bits
from numpy.exceptions import AxisError

import hotgather as hg

pytestmark = [pytest.mark.usefixtures("backend"), pytest.mark.every_vector_level]

ROW = np.array([5, 6, 7])
SQUARE = np.array([[1, 2], [3, 4]])


@pytest.mark.parametrize(
    ("function", "data", "indices", "options", "expected"),
    [
        (hg.gather, [5, 6, 7], [2, -3], {}, [7, 5]),
        (hg.gather, ROW, [], {}, []),
        (hg.gather, ROW, (0, 1), {}, [5, 6]),
        (hg.gather, ROW, [-1, 3], {"mode": "fill"}, [0, 0]),
        (hg.gather, ROW, [-1, -4], {"mode": "fill", "wrap_negative": True, "fill_value": 9}, [7, 9]),
        (hg.gather, ROW, [-1, 9], {"mode": "clip"}, [5, 7]),
        (hg.gather, ROW, [2**64, -(2**64)], {"mode": "clip"}, [7, 5]),
        (hg.gather, ROW, [2**63, -1, 2**70 + 1], {"mode": "wrap"}, [7, 7, 7]),
        (hg.gather, ROW, np.array([2**64 - 1], np.uint64), {"mode": "wrap"}, [5]),
        (hg.gather, np.zeros((0, 2), int), [4], {"mode": "fill", "fill_value": 1}, [[1, 1]]),
        (hg.gather, SQUARE, [1, 0], {"batch_dims": 1}, [2, 3]),
        (hg.gather, SQUARE, 1, {"axis": -1}, [2, 4]),
        (hg.gather_elements, SQUARE, [[1, 0]], {"axis": 1}, [[2, 1]]),
        (hg.take_along_axis, SQUARE, [[1, 0]], {"axis": 1}, [[2, 1], [4, 3]]),
        (hg.take_along_axis, SQUARE.T, [1, -1], {"axis": None}, [3, 4]),
        (hg.gather_nd, SQUARE, [[1, 0], [0, -1]], {}, [3, 2]),
        (hg.gather_nd, SQUARE, [[1], [0]], {"batch_dims": 1}, [2, 3]),
        (hg.gather_nd, SQUARE, ([[0], [1]], np.array([1, 0], np.uint8)), {}, [[2, 1], [4, 3]]),
        (hg.gather_nd, SQUARE, [[0, 2], [2, 0], [1, 1]], {"mode": "fill"}, [0, 0, 4]),
    ],
)
def test_values(function, data, indices, options, expected):
    assert_same_bits(function(data, indices, **options), np.array(expected, int))


@pytest.mark.parametrize(
    ("function", "data", "indices", "options", "error", "message"),
    [
        (hg.gather, ROW, np.array([2**64 - 1], np.uint64), {}, IndexError, f"index {2**64 - 1} "),
        (hg.gather, ROW, [2**32 + 1], {}, IndexError, r"\[-3, 3\) of axis 0. If it marks padding"),
        (hg.gather, ROW, [[0, 1], [-4, 9]], {}, IndexError, r"index -4 at position \(1, 0\)"),
        (hg.gather, ROW, [-1], {"wrap_negative": False}, IndexError, r"\[0, 3\).*wrap_negative=True"),
        (hg.gather, np.zeros((0, 3)), [9], {"axis": 1}, IndexError, "index 9 "),
        (hg.gather, np.zeros((0, 0)), [2], {"mode": "wrap"}, IndexError, "empty axis"),
        (hg.gather, np.zeros(0), [0], {"mode": "clip"}, IndexError, "empty axis"),
        (hg.gather, ROW, [False, False, True], {}, TypeError, "flatnonzero"),
        (hg.gather, ROW, True, {}, TypeError, "bool"),
        (hg.gather, np.ndarray(3, "S0", b"XYZ"), [0], {}, TypeError, "no width"),
        (hg.gather, ROW, [1.0], {}, TypeError, "float64"),
        (hg.gather, ROW, np.timedelta64(1, "s"), {}, TypeError, "timedelta"),
        (hg.gather, ROW, np.ma.array([0]), {}, TypeError, "indices is a masked array"),
        (hg.gather, np.ma.array(ROW), [0], {}, TypeError, "data is a masked array"),
        (hg.gather, ROW, [0], {"out": np.ma.array([0])}, TypeError, "out is a masked array"),
        (hg.gather, np.array([300], np.int32), [0], {"out": np.empty(1, np.uint8)}, TypeError, "dtype uint8"),
        (hg.gather, ROW, [0], {"out": np.empty(2, int)}, ValueError, r"shape \(2,\)"),
        (hg.gather, ROW, [0], {"axis": 1}, AxisError, "axis 1"),
        (hg.gather, np.array(1), [0], {}, AxisError, "axis 0"),
        (hg.gather, ROW, [0], {"fill_value": 0}, ValueError, "never be used"),
        (hg.gather, ROW, [0], {"mode": "fill", "fill_value": 0.5}, ValueError, "cannot hold 0.5"),
        (hg.gather, ROW, [0], {"mode": "drop"}, ValueError, "mode must be one of"),
        (hg.gather, SQUARE, [0, 0], {"batch_dims": 1, "axis": 0}, ValueError, "batch axis"),
        (hg.gather, SQUARE, [0], {"batch_dims": 1}, ValueError, "equal sizes"),
        (hg.gather, SQUARE, SQUARE, {"batch_dims": 2}, ValueError, "batch_dims=2"),
        (hg.gather_elements, SQUARE, [0], {}, ValueError, "same rank"),
        (hg.gather_elements, SQUARE, [[0, 0, 0]], {}, ValueError, "not larger"),
        (hg.take_along_axis, ROW, [4], {"axis": 0}, IndexError, "index 4 "),
        (hg.take_along_axis, SQUARE, [[0]] * 3, {}, ValueError, "one of them 1"),
        (hg.gather_nd, SQUARE, [[0, 2], [5, 0]], {}, IndexError, r"index 2 at position \(0, 1\).* axis 1"),
        (hg.gather_nd, SQUARE, [[0], [1], [1], [0]], {"batch_dims": 1}, ValueError, "equal sizes"),
        (hg.gather_nd, SQUARE, [[0, 0, 0]], {}, ValueError, "1 to 2 coordinates"),
        (hg.gather_nd, SQUARE, (), {}, ValueError, "1 to 2 coordinates"),
        (hg.gather_nd, SQUARE, 0, {}, ValueError, "scalar"),
        (hg.gather_nd, SQUARE, ([0, 1], [0, 1, 0]), {}, ValueError, "broadcast"),
    ],
)
def test_errors(function, data, indices, options, error, message):
    with pytest.raises(error, match=message):
        function(data, indices, **options)


def test_byte_order_is_kept():
    assert_same_bits(hg.gather(ROW.astype(">i4"), [2, -1], mode="fill", fill_value=1), np.array([7, 1], ">i4"))


def test_a_result_of_rank_0_is_a_numpy_scalar():
    for result in (hg.gather(ROW, 1), hg.gather(ROW, np.uint8(1)), hg.gather_nd(ROW, [1]), hg.gather_nd(ROW, (1,))):
        assert (type(result), result) == (ROW.dtype.type, 6)
    out = np.zeros((), int)
    assert hg.gather(ROW, 1, out=out) is out
    assert out == 6


@pytest.mark.parametrize("dtype", [object, np.dtypes.StringDType(), [("name", object)]])
def test_dtypes_that_hold_references(dtype):
    data = np.array(["a" * 40, "b" * 40]).astype(dtype)
    (first, second), zero = data.tolist(), np.zeros(1, dtype).item()  # NumPy's own indexing is no oracle for strings
    assert hg.gather(data, np.array([1, 0, 1])).tolist() == [second, first, second]
    result = hg.gather(data[::-1], np.array([0, 5]), mode="fill")
    assert (result.dtype, result.tolist()) == (data.dtype, [second, zero])


@pytest.mark.parametrize("step", [1, -1])
def test_the_largest_rank(step):
    data = ROW[::step].reshape((1,) * 63 + (3,))
    assert hg.gather(data, [1], axis=-1).item() == 6
    assert hg.gather_elements(data, np.ones((1,) * 64, int), axis=-1).item() == 6
    assert hg.gather_nd(data, [0] * 63 + [1]) == 6
    assert hg.gather_nd(data, np.zeros((9, 64), int), mode="fill").tolist() == [ROW[::step][0]] * 9


def test_out_may_overlap_the_inputs():
    both = np.array([1, 2, 0, 0])
    assert hg.gather(np.array([2, 0, 1]), both[:3], out=both[1:], mode="clip").tolist() == [0, 1, 2]
    data = np.arange(5000)
    assert_same_bits(hg.gather(data, data[::-1].copy(), out=data), np.arange(5000)[::-1])


@pytest.mark.parametrize("count", [3, 100_000])
def test_an_error_leaves_out_unchanged(count):
    indices, out = np.zeros((count, 2), int), np.full((count, 2), 9)
    indices[-1, -1] = 2
    for function, data, target in [
        (hg.gather, ROW[:2], out),
        (hg.gather_elements, SQUARE, out),
        (hg.gather_nd, SQUARE, out[:, 0]),
    ]:
        with pytest.raises(IndexError):
            function(data, indices, out=target)
    assert (out == 9).all()


def test_subclasses_give_ordinary_arrays(tmp_path):
    table = np.memmap(tmp_path / "table", int, "w+", shape=(2, 2))
    table[...] = SQUARE
    result = hg.gather(table, [1])
    assert type(result) is np.ndarray
    assert not np.shares_memory(result, table)
    assert hg.gather(SQUARE, [1, 0], out=table) is table
    assert table.tolist() == [[3, 4], [1, 2]]


def test_broadcast_data_is_not_copied():
    data = np.broadcast_to(ROW, (2**50, 3))
    assert hg.gather(data, [2**49]).tolist() == [[5, 6, 7]]
    assert hg.gather_nd(data, [[2**49, 1]]).tolist() == [6]
    assert hg.gather_elements(data, [[2**49, 0]]).tolist() == [[5, 6]]


def peak_bytes(call):
    call()
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_no_full_size_temporary():
    size = 2**23
    labels, table = np.zeros(size, np.uint8), np.zeros((size // 4, 4), np.uint8, order="F")
    pairs = np.zeros((size, 2), np.uint8)
    frozen, wide = np.zeros(size, np.intp), np.zeros((2, 400), "V20000")
    frozen.flags.writeable = False
    calls = [
        lambda: hg.gather(table[0].copy(), frozen[: size // 4]),
        lambda: hg.gather(wide[0], frozen[:200], out=wide[1, ::2]),
        lambda: hg.gather(table, [1, 2]),
        lambda: hg.gather(table[0], labels, out=pairs[:, 0]),
        lambda: hg.gather(table[0], pairs[:, 1], out=pairs[:, 0]),
        lambda: hg.gather_nd(table, pairs, out=labels),
        lambda: hg.take_along_axis(table, labels.reshape(-1, 4), out=pairs[:, 0].reshape(-1, 4)),
        lambda: hg.one_hot(labels, 2, out=pairs),
        lambda: hg.one_hot(labels, classes=[0, 9], axis=0, out=pairs.T),
        lambda: hg.multi_hot(labels, 1000),
    ]
    assert max(map(peak_bytes, calls)) < size // 2


def test_agreement_with_numpy_torch_and_onnxruntime():
    torch, runtime, onnx = (pytest.importorskip(name) for name in ("torch", "onnxruntime", "onnx"))
    helper, rng = onnx.helper, np.random.default_rng(0)
    data = rng.random((4, 5, 6))

    def by_runtime(operator, indices, **attributes):
        node = helper.make_node(operator, ["x", "i"], ["y"], **attributes)
        x, i, y = (
            helper.make_tensor_value_info(name, kind, None) for name, kind in zip("xiy", (11, 7, 11), strict=True)
        )
        graph = helper.make_graph([node], "g", [x, i], [y])
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
        return runtime.InferenceSession(model.SerializeToString()).run(None, {"x": data, "i": indices})[0]

    for axis in range(3):
        some, full = rng.integers(-4, 4, (2, 3, 4)), rng.integers(-4, 4, data.shape)
        assert_same_bits(hg.gather(data, some, axis), data.take(some, axis))
        assert_same_bits(hg.gather(data, some, axis), by_runtime("Gather", some, axis=axis))
        assert_same_bits(hg.take_along_axis(data, full[:1], axis), np.take_along_axis(data, full[:1], axis))
        assert_same_bits(hg.gather_elements(data, some, axis), by_runtime("GatherElements", some, axis=axis))
        assert_same_bits(
            hg.gather_elements(data, some % 4, axis), torch.tensor(data).gather(axis, torch.tensor(some % 4))
        )
        points = full[..., : 3 - axis].copy()
        assert_same_bits(hg.gather_nd(data, points, batch_dims=axis), by_runtime("GatherND", points, batch_dims=axis))


def test_one_index_for_each_item_with_slices_before_the_axis():
    assert hg.gather(np.arange(12).reshape(2, 3, 2), np.array([0, 1]), 2, batch_dims=1).tolist() == [
        [0, 2, 4],
        [7, 9, 11],
    ]
