import pickle
import re

import numpy as np
import pytest
from assertions import assert_same
from hypothesis import given
from valid_gathers import valid_gathers

import hotgather as hg

torch = pytest.importorskip("torch")

DTYPES = ["bool", "uint8", "uint16", "int64", "float16", "float64", "complex64", "bfloat16", "float8_e4m3fn"]


def assert_tensor(result, values, dtype=torch.float32):
    assert type(result) is torch.Tensor
    assert result.dtype == dtype
    assert result.tolist() == values


@given(valid_gathers())
def test_gathers_equal_the_core(backend, call):
    function, data, indices, options, _ = call
    options["wrap_negative"] = True
    result = function(torch.from_numpy(data), torch.from_numpy(indices), **options)
    assert type(result) is torch.Tensor
    assert_same(result, function(data, indices, **options))


def points(data, indices, **options):
    return hg.gather_nd(data, (indices,), **options)


def flattened(data, indices, **options):
    return hg.take_along_axis(data, indices, None, **options)


@pytest.mark.parametrize("function", [hg.gather, hg.gather_elements, hg.take_along_axis, points, flattened])
@pytest.mark.parametrize(
    "kind", ["torch.tensor", "numpy.array", "jax.numpy.array", "pandas.Series", "xarray.DataArray", "dask.array.array"]
)
def test_negative_indices_beside_a_tensor_are_refused(backend, function, kind):
    library, _, name = kind.rpartition(".")
    make = getattr(pytest.importorskip(library), name)
    for table, indices in (make([5.0, 6.0, 7.0]), torch.tensor([0, -1])), (torch.tensor([5.0, 6, 7]), make([0, -1])):
        with pytest.raises(hg.OutOfRangeError, match=r"index -1 at .* padding, pass ignore_index=-1\. Only if"):
            np.asarray(function(table, indices))
        assert np.asarray(function(table, indices, wrap_negative=True)).tolist() == [5, 7]
        assert np.asarray(function(table, indices, mode="wrap")).tolist() == [5, 7]
        assert np.asarray(function(table, indices, ignore_index=-1)).tolist() == [5, 0]


def test_negative_indices_are_refused_on_every_path(backend):
    table, last = torch.tensor([5.0, 6.0, 7.0]), torch.tensor([-1])
    for data, out in ((table, torch.empty(1)), (table, np.empty(1, "f4")), (table.bfloat16(), None)):
        for indices in (last, [-1]):
            with pytest.raises(hg.OutOfRangeError):
                hg.gather(data, indices, out=out)
    for call in (lambda x: hg.gather(x.requires_grad_(), -1), torch.func.functionalize(lambda x: hg.gather(x, [-1]))):
        with pytest.raises(hg.OutOfRangeError):
            call(table.clone())
    assert_tensor(hg.gather(table.numpy(), [-1], out=torch.empty(1)), [7])


def test_the_order_of_torch_gather_is_named():
    for function in (hg.gather, hg.gather_elements):
        with pytest.raises(TypeError, match=r"The order differs from torch\.gather's"):
            function(torch.ones(2, 2), 1, torch.tensor([[0]]))


class Tagged(torch.Tensor):
    """It hands its tag on, as MONAI's MetaTensor does its metadata."""

    @classmethod
    def __torch_function__(cls, function, types, arguments=(), keywords=None):
        result = super().__torch_function__(function, types, arguments, keywords)
        if isinstance(result, cls):
            result.tag = next((each.tag for each in arguments if hasattr(each, "tag")), None)
        return result


def test_a_subclass_keeps_its_metadata(backend):
    labels = torch.tensor([1, 0]).as_subclass(Tagged)
    labels.tag = "scan 7"
    encoded = hg.one_hot(labels, 2)
    taken = hg.gather(encoded.requires_grad_(), [1])
    for result in (encoded, taken, hg.from_one_hot(encoded), hg.gather(np.arange(2), labels)):
        assert (type(result), result.tag) == (Tagged, "scan 7")
    assert torch.autograd.grad(taken.sum(), encoded)[0].tolist() == [[0, 0], [1, 1]]


def test_encodings_and_their_inverse(backend):
    labels = torch.tensor([[2, 0], [1, 1]])
    encoded = hg.one_hot(labels.T, 3)
    assert_tensor(encoded, torch.nn.functional.one_hot(labels.T, 3).tolist())
    assert_tensor(hg.from_one_hot(encoded), labels.T.tolist(), torch.int64)
    assert_tensor(hg.from_one_hot(encoded[0, 0]), 2, torch.int64)
    assert_tensor(hg.multi_hot(labels), [[1, 0, 1], [0, 1, 0]])
    assert hg.one_hot(labels[0], 3, sparse=True).format == "csr"


@pytest.mark.parametrize("name", DTYPES)
def test_dtypes_are_kept(backend, name):
    dtype = getattr(torch, name)
    encoded = hg.one_hot(torch.tensor([1, 0]), 2, dtype=dtype)
    assert_tensor(encoded, [[0, 1], [1, 0]], dtype)
    assert_tensor(hg.gather(encoded.T, [1, 5], mode="fill", fill_value=1), [[1, 0], [1, 1]], dtype)
    assert_tensor(hg.gather(encoded[0], 1), 1, dtype)
    assert hg.one_hot(np.array([1]), 2, dtype=dtype).dtype.name == name
    assert hg.tensor_like(encoded).fill(1).dtype.name == name


def test_bfloat16_keeps_its_bits(backend):
    bits = torch.tensor([0x7FC1, -0x8000, 0x0001], dtype=torch.int16)
    assert hg.gather(bits.view(torch.bfloat16), [2, 1, 0]).view(torch.int16).tolist() == bits.flip(0).tolist()
    assert hg.from_one_hot(torch.tensor([[0.5, 2], [0, 0]], dtype=torch.bfloat16)).tolist() == [1, -1]


def test_bfloat16_as_a_value_or_default(backend):
    two = torch.tensor(2, dtype=torch.bfloat16)
    assert_tensor(hg.one_hot(torch.tensor(1), 2, on_value=two), [0, 2], torch.bfloat16)
    assert_tensor(hg.gather(two[None], [1], mode="fill", fill_value=two), [2], torch.bfloat16)
    assert hg.tensor(1).from_array(two[None]).dtype.name == "bfloat16"
    with hg.default_dtypes(float=torch.bfloat16):
        assert_tensor(hg.one_hot(torch.tensor(1), 2), [0, 1], torch.bfloat16)


def test_a_table_is_not_copied(backend):
    table = torch.tensor([1.0, 2.0], dtype=torch.bfloat16).expand(2**45, 2)
    assert_tensor(hg.gather(table, [2**44]), [[1, 2]], torch.bfloat16)


def test_mixed_arguments(backend):
    table, rows = np.array([[1, 2], [3, 4]], np.float32), torch.tensor([1, 0])
    assert_tensor(hg.gather(table, rows), [[3, 4], [1, 2]])
    assert_tensor(hg.gather_nd(table, ([0, 1], rows)), [2, 3])
    assert_tensor(hg.gather_nd(torch.from_numpy(table), (rows, 0)), [3, 1])
    assert_tensor(hg.gather(torch.from_numpy(table), (1, 1)), [[3, 4], [3, 4]])
    on, off = torch.tensor(0.75, dtype=torch.float64), torch.tensor(0.25, dtype=torch.float64)
    encoded = hg.one_hot(rows, torch.tensor(2), on_value=on, off_value=off, ignore_index=torch.tensor(0))
    assert_tensor(encoded, [[0.25, 0.75], [0.25, 0.25]], torch.float64)
    assert_tensor(hg.one_hot(rows, classes=torch.tensor([1, 0])), [[1, 0], [0, 1]])


@pytest.mark.parametrize("table", [np.array(["a", "b"]), np.array([5, 6], ">i4"), np.array([None, 1])])
def test_values_that_no_tensor_holds_stay_in_numpy(backend, table):
    result = hg.gather(table, torch.tensor([1, 0]))
    assert type(result) is np.ndarray
    assert_same(result, table[::-1])
    assert hg.gather(table, torch.tensor(0)) == table[0]


def test_dtypes_with_no_counterpart_are_refused():
    with pytest.raises(TypeError, match="tensor cannot hold dtype <U1"):
        hg.one_hot(torch.tensor([0]), 2, on_value="y", off_value="n")
    with pytest.raises(TypeError, match=r"cannot handle torch\.qint8"):
        hg.one_hot([0], 2, dtype=torch.qint8)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_out(backend, dtype):
    out = torch.full((2, 2), 9, dtype=dtype).T
    assert hg.one_hot([1, 1], 2, out=out) is out
    with pytest.raises(IndexError):
        hg.one_hot(torch.tensor([0, 2]), 2, out=out)
    assert_tensor(out, [[0, 1], [0, 1]], dtype)
    assert hg.gather(out, torch.tensor([1, 0]), axis=1, out=out) is out
    assert_tensor(out, [[1, 0], [1, 0]], dtype)


def test_a_numpy_out_is_returned(backend):
    out = np.empty((1, 2), np.float32)
    assert hg.one_hot(torch.tensor([1]), 2, out=out) is out
    assert hg.gather(torch.eye(2), [0], out=out) is out
    assert out.tolist() == [[1, 0]]


def test_autograd_notices_a_write_to_out(backend):
    weights, out = torch.ones(2, requires_grad=True), torch.ones(2)
    loss = (weights * out).sum()
    hg.one_hot(1, 2, out=out)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with torch.inference_mode():
        assert_tensor(hg.one_hot(1, 2, out=torch.ones(2)), [0, 1])


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("data", lambda x: hg.gather(x, [0], out=torch.empty(1, dtype=x.dtype))),
        ("indices", lambda x: hg.one_hot(x, 2)),
        ("out", lambda x: hg.one_hot(0, 2, out=x)),
        ("on_value", lambda x: hg.OneHot(2, on_value=x[0])),
    ],
)
def test_a_gradient_is_never_lost(name, call, dtype):
    weights = torch.nn.Parameter(torch.ones(2, dtype=dtype))
    with pytest.raises(TypeError, match=f"{name} requires grad"):
        call(weights)
    with torch.no_grad():
        call(weights)
    assert hg.from_one_hot(weights) == 0


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: torch.eye(2).to_sparse(), "to_dense"),
        (lambda: torch.nested.nested_tensor([torch.ones(1), torch.ones(2)], layout=torch.jagged), "nested"),
    ],
)
def test_tensors_with_no_plain_memory_are_refused(make, cause):
    with pytest.raises(TypeError, match=cause):
        hg.gather(make(), [0])


def test_conjugated_views(backend):
    view = torch.tensor([1j, 2j]).conj()
    assert_tensor(hg.gather(view, [1]), [-2j], torch.complex64)
    assert_tensor(hg.gather(view.imag, [1]), [-2])
    with pytest.raises(ValueError, match="conjugated"):
        hg.one_hot(0, 2, out=view)


def test_encoder(backend):
    on = torch.tensor(2, dtype=torch.bfloat16)
    encoder = hg.OneHot(classes=[10, 20], on_value=on, mode="fill", fill_value=0.5)
    on += 1
    assert b"torch" not in pickle.dumps(hg.OneHot(torch.tensor(3), dtype=torch.half, ignore_index=torch.tensor(1)))
    encoded = pickle.loads(pickle.dumps(encoder))(torch.tensor([20, 5]))
    assert_tensor(encoded, [[0, 2], [0.5, 0.5]], torch.bfloat16)
    assert_tensor(encoder.decode(encoded), [20, -1], torch.int64)
    assert encoder.output_shape(torch.Size([2])) == (2, 2)
    assert hg.OneHot(classes=["cat", "dog"]).decode(torch.eye(2)).tolist() == ["cat", "dog"]


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("start_method", ["fork", "spawn"])
def test_data_loader_workers(start_method):
    if start_method not in torch.multiprocessing.get_all_start_methods():
        pytest.skip(f"this system cannot {start_method}")
    masks = torch.randint(8, (4, 512, 512), generator=torch.Generator().manual_seed(0))
    encoder = hg.OneHot(8, axis=0)
    encoder(masks)  # large enough to start our pool before the workers do
    loader = torch.utils.data.DataLoader(
        masks, batch_size=None, collate_fn=encoder, num_workers=2, multiprocessing_context=start_method, timeout=120
    )
    expected = torch.nn.functional.one_hot(masks, 8).movedim(-1, 1).float()
    assert torch.equal(torch.stack(list(loader)), expected)


def test_a_value_from_a_tensor_is_copied_into_an_array_of_objects(backend):
    value = torch.tensor(2.0)
    results = [
        hg.one_hot(0, 1, on_value=value, dtype=object),
        hg.gather(np.array([None]), [9], mode="fill", fill_value=value),
        hg.tensor(1).fill(value, object),
    ]
    value += 1
    assert [(type(item), item) for [item] in results] == [(np.float32, 2)] * 3


def test_a_bool_tensor_is_no_count():
    with pytest.raises(TypeError, match="depth must be an integer"):
        hg.one_hot([0], torch.tensor(True))


@pytest.mark.parametrize(("indices", "values"), [([1, 0], [7, 5]), (1, 7)])
def test_plain_indices_take_the_short_way(backend, monkeypatch, indices, values):
    monkeypatch.setattr("hotgather._adapters.torch.adapter.TorchAdapter.call", None)
    assert_tensor(hg.gather(torch.tensor([5.0, 7.0]), indices), values)


@pytest.mark.parametrize("dtype", sorted({x for x in vars(torch).values() if isinstance(x, torch.dtype)}, key=str))
@pytest.mark.filterwarnings("ignore:.*(experimental|deprecated)")
def test_each_dtype_works_or_is_refused_by_name(backend, dtype):
    raw = torch.tensor([0, 1], dtype=torch.uint8).repeat_interleave(dtype.itemsize)
    if re.search(r"bits|qu?int|int[1-7]$|_x2", str(dtype)):
        with pytest.raises(TypeError, match=f"cannot handle {dtype}"):
            hg.gather(raw.view(dtype), [1, 0])
    else:
        result = hg.gather(raw.view(dtype), [1, 0])
        assert (result.dtype, result.view(torch.uint8).tolist()) == (dtype, raw.flip(0).tolist())


def test_a_subclass_that_serves_only_what_it_knows(backend):
    class Strict(torch.Tensor):
        @classmethod
        def __torch_function__(cls, function, types, arguments=(), keywords=None):
            if "hotgather" in str(function):
                return NotImplemented
            return super().__torch_function__(function, types, arguments, keywords)

    assert hg.gather(torch.arange(2).as_subclass(Strict), [1]).tolist() == [1]
