import pytest
from numpy.exceptions import AxisError

from hotgather import shapes


@pytest.mark.parametrize(
    ("function", "arguments", "expected"),
    [
        (shapes.one_hot, (("batch", None, 4), "classes", 1), ("batch", "classes", None, 4)),
        (shapes.one_hot, ([], None), (None,)),
        (shapes.gather, ((100, "width"), ("batch", None)), ("batch", None, "width")),
        (shapes.gather, ((3,), ()), ()),
        (shapes.gather, (("batch", 5, 6), (8, 2), 2, 1), (8, 5, 2)),
        (shapes.gather, (("batch", 5), (None,), None, 1), ("batch",)),
        (shapes.gather_elements, ((9, "n"), ("m", 3), 1), ("m", 3)),
        (shapes.take_along_axis, (("a", 1, 4, "b", "c", 9), (1, "n", None, "b", "d", 2)), ("a", "n", 4, "b", None, 2)),
        (shapes.gather_nd, ((None, 5, 6, "c"), ("batch", 7, 2), 1), ("batch", 7, "c")),
    ],
)
def test_inference(function, arguments, expected):
    assert function(*arguments) == expected


@pytest.mark.parametrize(
    ("function", "arguments", "error", "message"),
    [
        (shapes.one_hot, ((2,), -1), ValueError, "depth"),
        (shapes.one_hot, ((2,), 3, 2), AxisError, "axis 2"),
        (shapes.one_hot, ("batch", 3), TypeError, "sequence of sizes"),
        (shapes.gather, ((2.0,), (1,)), TypeError, "a size in data_shape"),
        (shapes.gather, ((2,), (-1,)), ValueError, "a size in indices_shape"),
        (shapes.gather, ((2, "n"), (3,), 1, 1), ValueError, "equal sizes"),
        (shapes.gather_elements, (("n", 2), (None, 3)), ValueError, "not larger"),
        (shapes.take_along_axis, ((2, "n"), (3, None)), ValueError, "one of them 1"),
        (shapes.gather_nd, ((2, 2), (4, "k")), ValueError, "rank"),
        (shapes.gather_nd, ((2, 2), (4, 3)), ValueError, "coordinates"),
    ],
)
def test_errors(function, arguments, error, message):
    with pytest.raises(error, match=message):
        function(*arguments)
