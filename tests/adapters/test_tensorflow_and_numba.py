"""Their containers are read as NumPy arrays, unless a gradient would be lost. `tools/floors` runs these tests."""

import numpy as np
import pytest

import hotgather as hg

tf, numba = pytest.importorskip("tensorflow"), pytest.importorskip("numba")
pytestmark = pytest.mark.usefixtures("backend")


def test_eager_tensors_are_read_as_numpy_arrays():
    assert hg.one_hot(tf.constant([1, 0]), 2).tolist() == [[0, 1], [1, 0]]
    assert hg.gather(tf.constant([5.0, 6.0]), tf.constant([1])).tolist() == [6]


def test_both_read_a_result_in_recycled_memory():
    encoded = hg.one_hot(np.arange(100_000) % 4, 4)
    assert numba.njit(lambda array: array.sum())(encoded) == tf.reduce_sum(encoded) == 100_000


def test_a_typed_list_of_numba_as_indices():
    assert hg.gather([5, 6], numba.typed.List([1, 0])).tolist() == [6, 5]


LOSSES = [
    lambda x: hg.gather(x, [1]),
    lambda x: hg.gather(x * 2, tf.constant([1])),
    lambda x: hg.gather([x, x], [1]),
    lambda x: hg.take_along_axis(x, [1], None),
    lambda x: hg.one_hot([1], 2, on_value=x[0]),
    lambda x: hg.gather([0.5], [1], mode="fill", fill_value=x[0]),
    lambda x: hg.tensor(2).from_array(x),
]


@pytest.mark.parametrize("call", LOSSES)
@pytest.mark.parametrize("kind", ["tensorflow", "keras"])
def test_a_gradient_is_never_lost(call, kind):
    weights = (tf if kind == "tensorflow" else tf.keras).Variable([5.0, 6.0])
    assert isinstance(call(weights), np.ndarray)
    with tf.GradientTape(), pytest.raises(TypeError, match="the gradient would be lost"):
        call(weights)


def test_nor_is_one_in_forward_mode():
    data = tf.constant([5.0, 6.0])
    with tf.autodiff.ForwardAccumulator(data, data), pytest.raises(TypeError, match="the gradient would be lost"):
        hg.gather(data, [1])


def test_what_has_no_gradient_works_under_a_tape():
    scores = tf.Variable([[0.0, 1.0]])
    with tf.GradientTape():
        assert hg.one_hot(scores[0], 2).tolist() == [[1, 0], [0, 1]]
        assert hg.from_one_hot(scores).tolist() == [1]
        assert hg.gather(tf.constant([5.0, 6.0]), tf.Variable([1])).tolist() == [6]


def test_a_symbolic_tensor_is_refused():
    with pytest.raises(TypeError, match=r"inside tf\.function"):
        tf.function(lambda labels: hg.one_hot(labels, 2), autograph=False)(tf.constant([1]))


def test_an_eager_tensor_has_values_inside_tf_function_too():
    labels = tf.constant([1, 0])
    assert tf.function(lambda: hg.one_hot(labels, 2), autograph=False)().numpy().tolist() == [[0, 1], [1, 0]]


def test_a_tensor_as_classes_or_as_a_template():
    assert hg.one_hot([5], classes=tf.constant([7, 5])).tolist() == [[0, 1]]
    assert hg.tensor_like(tf.constant([7, 5])).fill(1).dtype == np.int32
