"""Inside JAX's transforms, without 64-bit dtypes."""

import numpy as np
import pytest
from processes import run

import hotgather as hg

jax = pytest.importorskip("jax")
jnp = jax.numpy

SCORES = np.arange(6, dtype=np.float32).reshape(2, 3)


def test_grad_reaches_no_filled_or_ignored_place():
    def loss(scores, labels):
        return (hg.gather_elements(scores, labels, 1, mode="fill", ignore_index=0, fill_value=5) ** 2).sum()

    labels = jnp.array([[2, 2, 0], [9, -1, 1]])
    for gradient in (jax.grad(loss), jax.jit(jax.grad(loss))):
        assert gradient(SCORES, labels).tolist() == [[0, 0, 8], [0, 8, 0]]


@pytest.mark.parametrize("transform", [jax.grad, lambda function: jax.jit(jax.grad(function))])
@pytest.mark.parametrize("make", [list, np.array, jnp.array])
def test_known_indices_are_checked(transform, make):
    good, bad = make([1, -1]), make([1, 2])
    assert transform(lambda x: hg.gather(x, good).sum())(SCORES).tolist() == [[0, 0, 0], [2, 2, 2]]
    with pytest.raises(hg.OutOfRangeError, match=r"index 2 at position \(1,\)"):
        transform(lambda x: hg.gather(x, bad).sum())(SCORES)


def test_vmap():
    labels = jnp.array([2, 7])
    assert jax.vmap(lambda row, label: hg.gather(row, label, mode="clip"))(SCORES, labels).tolist() == [2, 5]
    encoded = jax.vmap(hg.OneHot(3, mode="fill"))(labels)
    assert (encoded.dtype, encoded.tolist()) == (np.float32, [[0, 0, 1], [0, 0, 0]])
    assert jax.vmap(hg.from_one_hot)(encoded).tolist() == [2, -1]


@pytest.mark.parametrize("transform", [jax.jit, jax.vmap])
def test_what_needs_the_values_is_refused(transform):
    with pytest.raises(TypeError, match='pass mode="fill"'):
        transform(lambda x: hg.one_hot(x, 3))(jnp.array([1]))
    with pytest.raises(TypeError, match="pass depth"):
        transform(lambda x: hg.one_hot(x, mode="fill"))(jnp.array([1]))


def test_nothing_is_narrowed_silently():
    labels = jnp.array([2**32 - 1, 1], jnp.uint32)
    assert jax.jit(lambda x: hg.one_hot(x, 2, mode="fill", on_value=5))(labels).dtype == np.int32
    assert jax.jit(lambda x: hg.gather(SCORES.ravel(), x, mode="wrap"))(labels).tolist() == [(2**32 - 1) % 6, 1]
    assert jax.jit(lambda x: hg.one_hot(x, classes=[2**32 + 1, -1], mode="fill"))(labels).sum() == 0
    assert jax.jit(lambda x: hg.gather_nd(SCORES, (1, x), mode="clip"))(labels).tolist() == [5, 4]
    with pytest.raises(TypeError, match="jax_enable_x64"):
        jax.jit(lambda x: hg.gather(np.array([2**40]), x, mode="clip"))(labels)


def test_a_value_gets_its_gradient():
    assert jax.grad(lambda off: hg.one_hot(jnp.array([1, 0]), 3, off_value=off).sum())(0.1) == 4


def test_an_encoder_can_be_jitted_as_it_is():
    assert jax.jit(hg.OneHot(2, mode="fill"))(jnp.array([1])).tolist() == [[0, 1]]


def test_known_labels_are_checked_beside_a_traced_value():
    def encode(labels):
        return jax.jit(lambda on: hg.one_hot(labels, 2, on_value=on))(3.0)

    assert encode(jnp.array([1])).tolist() == [[0, 3]]
    with pytest.raises(IndexError, match="label 2"):
        encode(jnp.array([2]))


def test_subnormal_scores_are_not_zero():
    scores = np.array([[0, 1e-40], [-1e-40, -0.0], [0, -0.0]], "f4")
    assert jax.jit(hg.from_one_hot)(scores).tolist() == [1, 1, -1]


def test_a_subnormal_label_is_a_fraction():
    labels = jnp.array(np.float32([1e-40]))
    with pytest.raises(ValueError, match="not a whole number"):
        jax.grad(lambda on: hg.one_hot(labels, 2, on_value=on).sum())(1.0)


@pytest.mark.parametrize("transform", [jax.grad, lambda function: jax.jit(jax.grad(function))])
def test_a_gradient_in_half_precision_does_not_stall(transform):
    gradient = transform(lambda x, i: hg.gather(x, i, mode="clip").sum())(jnp.ones(2, "bfloat16"), jnp.zeros(4096, int))
    assert (gradient.dtype, gradient.tolist()) == ("bfloat16", [4096, 0])


def test_an_empty_axis_is_not_told_to_clip():
    with pytest.raises(TypeError, match=r'(?m)empty axis: pass mode="fill"$'):
        jax.jit(lambda i: hg.gather(jnp.zeros(0), i, mode="clip"))(jnp.array([0]))


@pytest.mark.parametrize(
    "call",
    [
        lambda scores, labels: hg.one_hot(labels, scores.shape[1], mode="fill"),
        lambda scores, labels: hg.one_hot(labels, scores.shape[1], mode="fill", smoothing=0.5, wrap_negative=True),
        lambda scores, labels: hg.multi_hot(labels, scores.shape[1], mode="fill"),
        lambda scores, labels: hg.gather(scores, scores.shape[0] - 1, mode="clip"),
    ],
)
def test_an_export_follows_symbolic_sizes(call):
    rows, classes = jax.export.symbolic_shape("rows, classes")
    shapes = jax.ShapeDtypeStruct((rows, classes), "f4"), jax.ShapeDtypeStruct((rows, 1), "i4")
    exported, labels = jax.export.export(jax.jit(call))(*shapes), np.int32([[2], [-1]])
    for scores in (SCORES, np.hstack([SCORES] * 2)):
        np.testing.assert_allclose(exported.call(scores, labels), call(scores, labels), rtol=1e-6)


SHARDED = """
import jax, numpy as np, hotgather as hg
mesh = jax.make_mesh((2,), ("batch",))
labels, scores = np.int32([[0, 1], [2, 1], [1, 9], [0, 2]]), np.arange(12, dtype="f4").reshape(4, 3)
inputs = jax.device_put((labels, scores), jax.NamedSharding(mesh, jax.P("batch")))
for axis, call in [
    (0, lambda labels, scores: hg.multi_hot(labels, 3, mode="fill")),
    (1, lambda labels, scores: hg.one_hot(labels, classes=[2, 1, 0], axis=0, mode="fill")),
    (0, lambda labels, scores: hg.gather(np.eye(3, dtype="f4"), labels, mode="fill")),
    (0, lambda labels, scores: hg.gather(scores, labels, mode="fill")),
    (0, lambda labels, scores: hg.gather(scores, labels, batch_dims=1, mode="fill")),
    (0, lambda labels, scores: hg.gather(scores, [2, 0], 1)),
    (0, lambda labels, scores: hg.gather(scores, labels, 1, mode="fill")),
    (0, lambda labels, scores: hg.gather_nd(scores, (labels[:, :1], labels), mode="fill")),
    (1, lambda labels, scores: hg.gather_elements(scores.T, np.zeros((3, 4), "i4"), 0)),
    (0, lambda labels, scores: hg.take_along_axis(scores[:, :2], labels, 0, mode="fill")),
    (0, lambda labels, scores: hg.gather_nd(scores, labels, mode="fill")),
    (0, lambda labels, scores: hg.OneHot(classes=[5, 6, 7]).decode(scores)),
]:
    for result in (call(*inputs), jax.jit(call)(*inputs)):
        assert result.tolist() == call(labels, scores).tolist()
        assert result.sharding.spec[axis] == "batch", result.sharding
odd = np.zeros((3, 1), "i4")
assert jax.jit(lambda scores: hg.gather_elements(scores, odd, 1))(inputs[1]).tolist() == [[0], [3], [6]]
with jax.set_mesh(mesh):
    gradient = jax.jit(jax.grad(lambda scores, labels: hg.gather(scores, labels, mode="fill").sum()))(*inputs[::-1])
assert np.asarray(gradient)[:, 0].tolist() == [2, 3, 2, 0]
"""


def test_a_result_keeps_the_sharding_of_its_inputs():
    done = run(SHARDED, JAX_NUM_CPU_DEVICES="2", JAX_PLATFORMS="cpu")
    assert done.returncode == 0, done.stderr
