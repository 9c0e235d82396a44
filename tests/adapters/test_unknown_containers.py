from collections import UserDict

import numpy as np
import pytest

import hotgather as hg

CALLS = [
    lambda x: hg.gather(x, [0]),
    lambda x: hg.take_along_axis(x, [0], None),
    lambda x: hg.gather_nd([5, 6], x),
    lambda x: hg.one_hot(x, 2),
    lambda x: hg.one_hot(x, classes=["cat", "dog"], mode="fill"),
    lambda x: hg.one_hot(x, classes="AC", mode="fill"),
    lambda x: hg.tensor(1).from_array(x),
]


@pytest.mark.parametrize("call", [*CALLS, hg.from_one_hot, hg.OneHot(2).decode])
@pytest.mark.parametrize("value", [{0: 1}, {0}, {0: 1}.values(), UserDict({0: 1})], ids=lambda x: type(x).__name__)
def test_a_container_of_python(backend, call, value):
    with pytest.raises(TypeError, match=f"{type(value).__name__}, which hotgather cannot read as an array"):
        call(value)


@pytest.mark.parametrize("value", [None, "table.npy", iter([1])])
def test_data_that_is_no_array(backend, value):
    with pytest.raises(TypeError, match=f"data is a {type(value).__name__}"):
        hg.gather(value, [0])


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("kind", ["csr_array", "coo_matrix", "dok_array"])
def test_a_sparse_array(backend, call, kind):
    with pytest.raises(TypeError, match=rf"scipy {kind}.*toarray"):
        call(getattr(pytest.importorskip("scipy.sparse"), kind)(np.eye(2)))


def test_a_safetensors_slice(backend, tmp_path):
    pytest.importorskip("safetensors.numpy").save_file({"table": np.eye(2)}, tmp_path / "file")
    table = pytest.importorskip("safetensors").safe_open(tmp_path / "file", "np").get_slice("table")
    with pytest.raises(TypeError, match=r"data is a .*Slice"):
        hg.gather(table, [0])


def test_containers_may_be_items(backend):
    assert hg.gather([{0: 1}, {2}], [1, 5], mode="fill", fill_value={3}).tolist() == [{2}, {3}]


@pytest.mark.parametrize("flags", [{"requires_grad": True}, {"stop_gradient": False}])
def test_an_array_of_another_library_that_needs_a_gradient(flags):
    weights = type("Weights", (), {"__array__": lambda *_, **__: np.ones(2), **flags})()
    with pytest.raises(TypeError, match="data is a Weights that needs a gradient"):
        hg.gather(weights, [0])


@pytest.mark.parametrize("shape", [lambda own: [own], lambda own: [own, own], lambda own: [None, own, (own,)]])
@pytest.mark.parametrize("options", [{"depth": 3}, {"classes": ["a"]}, {"classes": "AC"}, {"classes": [(0, 1)]}])
def test_a_list_that_contains_itself(backend, shape, options):
    labels = []
    labels += shape(labels)
    for encode in (hg.one_hot, hg.multi_hot):
        with pytest.raises(ValueError, match="contains itself"):
            encode(labels, **options)
    with pytest.raises(ValueError, match=r"contains itself|ragged"):
        hg.gather([1], labels)
