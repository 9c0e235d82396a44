import pickle

import numpy as np
import pytest
from assertions import assert_same
from hypothesis import given
from hypothesis import strategies as st
from valid_gathers import valid_gathers

import hotgather as hg
from hotgather._ext import threads
from hotgather._host import kernels

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")


@pytest.fixture(autouse=True)
def _nothing_is_computed_unasked():
    def refuse(*arguments, **keywords):
        raise AssertionError("something was computed")

    with dask.config.set(scheduler=refuse):
        yield


def compute(array):
    return array.compute(scheduler="sync")


def assert_lazy(result, expected):
    assert isinstance(result, da.Array)
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    assert_same(compute(result), expected)
    blocks = dask.compute(*result.to_delayed().flat, scheduler="sync")
    assert [np.shape(block) for block in blocks] == [block.shape for block in result.blocks.ravel()]


def chunked(draw, array, whole=()):
    sizes = [-1 if axis in whole else draw(st.integers(1, 4)) for axis in range(array.ndim)]
    return da.from_array(array, tuple(sizes))


@given(valid_gathers(), st.sampled_from(["data", "indices", "both"]), st.data())
def test_gathers_equal_the_core(call, lazy, source):
    function, data, indices, options, indexed = call
    expected = function(data, indices, **options)
    if lazy != "indices":
        data = chunked(source.draw, data, () if function is hg.gather else indexed)
    if lazy != "data":
        indices = chunked(source.draw, indices)
    if function is hg.gather_nd and source.draw(st.booleans()):
        indices = tuple(indices[..., n] for n in range(len(indexed)))
    assert_lazy(function(data, indices, **options), expected)


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_one_hot_and_its_inverse(backend, axis):
    labels = np.array([[0, 2, 9], [1, 1, 0]])
    options = {"axis": axis, "mode": "fill", "on_value": np.float16(2)}
    encoded = hg.one_hot(da.from_array(labels, (1, 2)), 3, **options)
    assert encoded.chunks[axis] == (3,)
    assert encoded.npartitions == 4
    assert_lazy(encoded, hg.one_hot(labels, 3, **options))
    assert_lazy(hg.from_one_hot(encoded.rechunk(2), axis=axis), np.where(labels == 9, -1, labels))


def test_multi_hot_and_single_labels(backend):
    labels = np.array([[0, 2, 2], [1, 1, 0]])
    assert_lazy(hg.multi_hot(da.from_array(labels, 1), 3), hg.multi_hot(labels, 3))
    encoded = hg.one_hot(da.from_array(labels)[0, 1], 3)
    assert_lazy(encoded, hg.one_hot(2, 3))
    assert_lazy(hg.from_one_hot(encoded), np.int64(2))


@pytest.mark.parametrize(
    ("labels", "classes"),
    [(["dog", "cat"], ["cat", "dog"]), (["ACG", "TTA"], "ACGT"), (["A", "T"], "ACGT"), ([7, 5], [5, 7])],
)
def test_classes(backend, labels, classes):
    labels, encoder = np.array(labels), hg.OneHot(classes=classes)
    encoded = encoder(da.from_array(labels, 1))
    assert_lazy(encoded, encoder(labels))
    assert_lazy(encoder.decode(encoded), encoder.decode(encoder(labels)))
    assert_lazy(hg.multi_hot(da.from_array(labels, 1), classes=classes), hg.multi_hot(labels, classes=classes))


def test_sequences_of_unknown_length_are_refused():
    with pytest.raises(ValueError, match="exactly as wide"):
        compute(hg.one_hot(da.from_array(np.array(["ACG"], object), 1), classes="ACGT"))


@pytest.mark.parametrize("chunks", [2, (2, -1), -1])
def test_results_fuse_with_later_steps(chunks):
    labels = np.arange(16).reshape(4, 4) % 3
    encoded, expected = hg.one_hot(da.from_array(labels, chunks), 3), hg.one_hot(labels, 3)
    assert_lazy(hg.from_one_hot(encoded, axis=1), hg.from_one_hot(expected, axis=1))
    assert_lazy(hg.gather(encoded, [3, 0], axis=1), expected[:, [3, 0]])
    assert_lazy(da.einsum("ijk,ijl->kl", encoded, encoded), np.einsum("ijk,ijl->kl", expected, expected))
    for concatenate in (True, None):
        total = da.blockwise(
            lambda x: np.block(x).sum(axis=2), "ik", encoded.swapaxes(1, 2), "ikj", concatenate=concatenate, dtype="f4"
        )
        assert_lazy(total, expected.sum(axis=1))


def test_unknown_chunks():
    labels = da.from_array(np.array([1, -1, 0, 2]), 2)
    labels = labels[labels >= 0]
    assert_same(compute(hg.one_hot(labels, 3)), hg.one_hot([1, 0, 2], 3))
    assert_same(compute(hg.gather([5, 6, 7], labels)), [6, 5, 7])
    with pytest.raises(IndexError, match=r"position \(1,\) of a block"):
        compute(hg.one_hot(labels, 2))
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        hg.gather(labels, [0])


def test_arguments_are_fixed_at_the_call():
    on, indices, labels = np.array(2.0), np.array([1]), da.from_array(np.array([1, 0]))
    with hg.default_dtypes(float=np.float16):
        results = [hg.one_hot(labels, 2), hg.one_hot(labels, 2, on_value=on), hg.gather(labels, indices)]
    on[...], indices[...] = 0, 0
    assert_lazy(results[0], np.array([[0, 1], [1, 0]], np.float16))
    assert_lazy(results[1], np.array([[0, 2.0], [2, 0]]))
    assert_lazy(results[2], np.array([0]))


def test_different_options_give_different_keys():
    ml_dtypes = pytest.importorskip("ml_dtypes")
    labels = da.zeros(2, dtype=int)
    options = [{"off_value": 0.0}, {"off_value": -0.0}, {"dtype": ml_dtypes.int4}, {"dtype": ml_dtypes.uint4}]
    assert len({hg.one_hot(labels, 2, **some).name for some in options * 2}) == len(options)


@pytest.mark.parametrize("dtype", [">i4", "U3", "M8[s]", "i2,f4", object])
@pytest.mark.parametrize("lazy_indices", [False, True])
def test_any_dtype_crosses_chunks(dtype, lazy_indices):
    data, indices = np.arange(1, 7).astype(dtype), np.array([5, 9, 0], np.uint64)
    result = hg.gather(da.from_array(data, 3), da.from_array(indices) if lazy_indices else indices, mode="fill")
    assert_lazy(result, hg.gather(data, indices, mode="fill"))


def test_a_single_object_stays_whole():
    assert compute(hg.gather(np.array([None, [1]], object), da.ones((), dtype=int))).item() == [1]


def test_only_indexed_chunks_are_computed():
    seen = []
    data = da.arange(8, chunks=2).map_blocks(lambda x: seen.append(x[0]) or x, meta=np.empty(0, int))
    assert_same(compute(hg.gather(data, [7, 2])), [7, 2])
    assert sorted(seen) == [2, 6]


@pytest.mark.parametrize(
    "call",
    [
        lambda x: hg.one_hot(x, 3),
        lambda x: hg.multi_hot(x, classes=[0, 1]),
        lambda x: hg.one_hot(x / 2 * (x > 0), 3),
        lambda x: hg.gather(np.zeros(3), x),
        lambda x: hg.gather(da.zeros(3, chunks=1) if isinstance(x, da.Array) else np.zeros(3), x),
        lambda x: hg.take_along_axis(np.zeros((1, 3)), x),
        lambda x: hg.gather_nd(np.zeros((3, 3)), (0, x)),
    ],
)
def test_an_error_gives_the_position_in_the_whole_array(backend, call):
    indices = np.zeros((4, 5), int)
    indices[3, 2] = 7
    with pytest.raises((IndexError, ValueError), match=r"position \(3, 2") as eager:
        call(indices)
    result = call(da.from_array(indices, 2))
    with pytest.raises(eager.type) as lazy:
        compute(result)
    assert str(lazy.value) == str(eager.value)


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (hg.one_hot, ValueError, "need `depth` or `classes`"),
        (hg.multi_hot, ValueError, "need `depth` or `classes`"),
        (lambda x: hg.one_hot(x[0], 2, sparse=True), ValueError, "cannot be lazy"),
        (lambda x: hg.one_hot(x, 2, on_value=300, dtype="u1"), OverflowError, "cannot hold 300"),
        (lambda x: hg.one_hot(x.astype("U1"), 2), TypeError, "labels must be"),
        (lambda x: hg.one_hot(da.ma.masked_equal(x, 0), 2), TypeError, "masked"),
        (lambda x: hg.one_hot(x, 2, out=np.empty((4, 4, 2))), ValueError, "store"),
        (lambda x: hg.one_hot([0], 2, out=x), TypeError, "no memory to write to"),
        (lambda x: hg.gather([1], x / 2), TypeError, "must be integers"),
        (lambda x: hg.gather(x, [4]), IndexError, "index 4"),
        (lambda x: hg.gather(x, [0], axis=2), np.exceptions.AxisError, "axis 2"),
        (lambda x: hg.gather(x, [0], batch_dims=1), ValueError, "equal sizes"),
        (lambda x: hg.gather_elements(x, x, axis=1), ValueError, r"rechunk\(\{1: -1\}\)"),
        (lambda x: hg.take_along_axis(x, x, axis=0), ValueError, r"rechunk\(\{0: -1\}\)"),
        (lambda x: hg.take_along_axis(x, [0], axis=None), ValueError, r"rechunk\(-1\)"),
        (lambda x: hg.gather_nd(x, [[0, 0]]), ValueError, r"rechunk\(\{0: -1, 1: -1\}\)"),
        (lambda x: hg.OneHot(3).decode(x), ValueError, "has 4 columns"),
    ],
)
def test_what_needs_no_values_is_checked_at_once(call, error, cause):
    with pytest.raises(error, match=cause):
        call(da.zeros((4, 4), dtype=int, chunks=2))


def test_a_table_is_shipped_once():
    table = np.random.default_rng(0).random((1000, 100))
    graph = hg.gather(table, da.zeros(50, dtype=int, chunks=1)).dask
    # A scheduler sends each task on its own.
    assert table.nbytes < sum(len(pickle.dumps(task)) for task in dict(graph).values()) < 1.5 * table.nbytes


def test_tasks_keep_off_our_pool(monkeypatch):
    seen, decode = [], kernels.fallback.decode
    encoded = hg.from_one_hot(da.ones((400_000, 2), chunks=(200_000, 2)))  # too large for a shortcut
    monkeypatch.setattr(kernels, "active", kernels.fallback)
    monkeypatch.setattr(kernels.fallback, "decode", lambda *given: seen.append(threads.available()) or decode(*given))
    monkeypatch.setattr(threads, "_chosen", 4)
    encoded.compute(scheduler="threads")
    assert seen == [1, 1]


def test_tensors_mix_with_lazy_arrays():
    torch = pytest.importorskip("torch")
    labels = da.from_array(np.array([1, 0]), 1)
    assert_lazy(hg.gather(torch.tensor([5, 6]), labels), np.array([6, 5]))
    assert_lazy(hg.one_hot(labels, 2, dtype=torch.int8), np.array([[0, 1], [1, 0]], np.int8))
    with pytest.raises(TypeError, match="requires grad"):
        hg.gather(torch.ones(2, requires_grad=True), labels)
