import numpy as np
import pytest
from assertions import assert_same
from hypothesis import given
from valid_gathers import valid_gathers

import hotgather as hg

jax = pytest.importorskip("jax")
jnp = jax.numpy


@pytest.fixture(autouse=True)
def _on_the_cpu():
    with jax.default_device(jax.devices("cpu")[0]):
        yield


def assert_jax(result, values, dtype):
    assert isinstance(result, jax.Array)
    assert_same(result, np.array(values, dtype))


@given(valid_gathers())
def test_gathers_equal_the_core(backend, call):
    function, data, indices, options, _ = call
    result = function(jax.device_put(data), jax.device_put(indices), **options)
    assert_jax(result, function(data, indices, **options), np.float32)


@pytest.mark.parametrize("dtype", [jnp.bool_, jnp.uint8, jnp.float16, jnp.bfloat16, jnp.float8_e5m2, jnp.int4])
def test_dtypes_are_kept(backend, dtype):
    encoded = hg.one_hot(jnp.array([1, 0]), 2, dtype=dtype)
    assert_jax(encoded, [[0, 1], [1, 0]], dtype)
    assert_jax(hg.gather(encoded, [1]), [[1, 0]], dtype)
    assert_jax(hg.from_one_hot(encoded), [1, 0], np.int32)
    assert hg.one_hot([0], 2, dtype=dtype).dtype == dtype


def test_a_large_result_is_not_copied(compiled, monkeypatch):
    addresses, put = [], jax.device_put
    labels = jnp.zeros(2**20, int)
    monkeypatch.setattr(jax, "device_put", lambda x, device: addresses.append(x.ctypes.data) or put(x, device))
    assert [hg.one_hot(labels, 4).unsafe_buffer_pointer()] == addresses


def test_a_result_is_committed_only_if_the_input_is():
    labels = jnp.array([1])
    assert not hg.one_hot(labels, 2).committed
    assert hg.one_hot(jax.device_put(labels, labels.device), 2).committed


def test_nothing_is_narrowed_silently(backend):
    labels = jnp.array([1])
    assert_jax(hg.one_hot(labels, 2, on_value=5), [[0, 5]], np.int32)
    assert_jax(hg.one_hot(labels, 2, dtype=float), [[0, 1]], np.float32)
    with pytest.raises(OverflowError, match="int32"):
        hg.one_hot(labels, 2, on_value=2**40)
    with pytest.raises(TypeError, match="jax_enable_x64"):
        hg.one_hot(labels, 2, dtype=np.float64)
    with pytest.raises(OverflowError, match="jax_enable_x64"):
        hg.from_one_hot(jnp.zeros((1, 2)), missing=2**40)
    assert_same(hg.gather(np.array([0, 2**40]), labels), np.array([2**40]))
    with jax.enable_x64(True):
        assert_jax(hg.one_hot(labels, 2, on_value=2**40), [[0, 2**40]], np.int64)
        assert_jax(hg.from_one_hot(jnp.eye(2)), [0, 1], np.int64)


def test_a_callback_works_under_jit():
    shape = jax.ShapeDtypeStruct((2, 2), jnp.float32)
    encode = jax.jit(lambda labels: jax.pure_callback(hg.OneHot(2), shape, labels))
    assert_jax(encode(jnp.array([1, 0])), [[0, 1], [1, 0]], np.float32)


def test_an_array_on_another_device_stays_with_jax(monkeypatch):
    class Accelerator:
        platform = "tpu"

    labels = jnp.array([1])
    monkeypatch.setattr(type(labels), "devices", lambda self: {Accelerator()})
    monkeypatch.setattr("hotgather._adapters.jax.adapter.JaxAdapter.read_array", None)
    assert_jax(hg.one_hot(labels, 2), [[0, 1]], np.float32)
    with pytest.raises(hg.OutOfRangeError, match="label 1 at position"):
        hg.one_hot(labels, 1)


def test_out_must_be_mutable(backend):
    with pytest.raises(TypeError, match="no memory to write to"):
        hg.one_hot([0], 2, out=jnp.zeros((1, 2)))
    out = np.empty((1, 2), np.int64)
    assert hg.one_hot(jnp.array([1]), 2, dtype=int, out=out) is out


def test_encoder(backend):
    encoder = hg.OneHot(classes=[10, 20], on_value=jnp.bfloat16(2), mode="fill")
    encoded = encoder(jnp.array([20, 5]))
    assert_jax(encoded, [[0, 2], [0, 0]], jnp.bfloat16)
    assert_jax(encoder.decode(encoded), [20, -1], np.int32)
    assert hg.OneHot(classes=["cat", "dog"]).decode(jnp.eye(2)).tolist() == ["cat", "dog"]


def test_data_decides_between_two_libraries(backend):
    torch = pytest.importorskip("torch")
    assert_jax(hg.gather(jnp.array([5, 6]), torch.tensor([1])), [6], np.int32)
    assert type(hg.gather(torch.tensor([5, 6]), jnp.array([1]))) is torch.Tensor


@pytest.mark.parametrize(
    "name",
    ["float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e4m3b11fnuz", "float8_e4m3fn", "float8_e5m2", "int4"],
)
def test_narrow_dtypes(backend, name):
    dtype = getattr(jax.numpy, name)
    encoded = hg.one_hot(jax.numpy.array([1, 0]), 2, dtype=dtype)
    taken = hg.gather(encoded, [1, 5], mode="fill", fill_value=2)
    assert isinstance(taken, jax.Array)
    assert (taken.dtype, taken.tolist()) == (dtype, [[1, 0], [2, 2]])
    assert hg.from_one_hot(encoded).tolist() == [1, 0]


def test_a_ref_stands_for_its_array(backend):
    labels = jax.new_ref(jnp.array([1, 0]))
    assert_jax(hg.gather(labels, labels), [0, 1], "i4")
    assert_jax(hg.take_along_axis(labels, [1], None), [0], "i4")
    assert_jax(hg.gather_nd(np.eye(2, dtype="f4"), (labels, 0)), [0, 1], "f4")
    assert_jax(hg.one_hot(labels, classes=[1, 0]), [[1, 0], [0, 1]], "f4")
    assert_jax(jax.jit(lambda ref: hg.one_hot(ref, 2, mode="fill"))(labels), [[0, 1], [1, 0]], "f4")
    with pytest.raises(TypeError, match="out is a JAX Ref"):
        hg.gather(labels, [0, 0], out=labels)


@pytest.mark.parametrize("wrap", [lambda function: function, jax.jit])
def test_random_keys_are_refused_by_name(wrap):
    with pytest.raises(TypeError, match="cannot handle JAX's dtype key<fry>"):
        wrap(lambda keys: hg.gather(keys, [0]))(jax.random.split(jax.random.key(0)))
