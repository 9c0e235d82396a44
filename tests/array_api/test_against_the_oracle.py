"""The array API and OpenCL back ends against the loop oracle, bit for bit."""

import re
from functools import partial
from itertools import product

import numpy as np
import oracle
import pytest
from assertions import assert_same_bits
from devices import ARRAY_API_DEVICES, DEVICES, Torch
from hypothesis import given, settings
from hypothesis import strategies as st
from random_calls import decoding_calls, encoding_calls, expected_encoding, gather_calls

import hotgather as hg

GATHERS = ["gather", "gather_elements", "take_along_axis", "gather_nd"]
fewer = settings(max_examples=settings().max_examples // 2)


def assert_matches_oracle(device, function, arrays, reference, checks_values):
    run = partial(DEVICES[device].run, function, *arrays)
    if device == "jit" and checks_values:
        with pytest.raises(TypeError, match='mode="fill"'):
            run()
        return
    try:
        expected = reference()
    except IndexError:
        with pytest.raises(hg.OutOfRangeError) as ours:
            run()
        with pytest.raises(hg.OutOfRangeError) as plain:
            function(*arrays)
        assert (str(ours.value), ours.value.position) == (str(plain.value), plain.value.position)
    else:
        assert_same_bits(run(), expected)


def without_odd_nans(array):
    """Some libraries move narrow floats by way of wider ones, which changes the bits of a NaN."""
    with np.errstate(invalid="ignore"):
        return np.where(array == array, array, np.zeros((), array.dtype)) if array.itemsize == 2 else array


@pytest.mark.parametrize("operation", GATHERS)
@pytest.mark.parametrize("device", DEVICES)
@fewer
@given(draws=st.data())
def test_gathers(device, operation, draws):
    data, indices, options = draws.draw(gather_calls(operation, DEVICES[device].dtypes))
    data, options["wrap_negative"] = without_odd_nans(data), bool(options["wrap_negative"])
    if "fill_value" in options:
        options["fill_value"] = 1
    reference = partial(getattr(oracle, operation), data, indices, **options)
    function, how = (
        partial(getattr(hg, operation), **options),
        draws.draw(st.sampled_from(["own", "own", "parts", "host"])),
    )
    if how == "host":
        assert_matches_oracle(device, lambda data: function(data, indices), [data], reference, False)
        return
    sizes = (
        [data.shape[options["axis"]]] if "axis" in options else data.shape[options["batch_dims"] :][: indices.shape[-1]]
    )
    checks = options["mode"] == "raise" or (options["mode"] != "fill" and 0 in sizes)
    if how == "parts" and operation == "gather_nd":
        parts = [indices[..., number] for number in range(indices.shape[-1])]
        assert_matches_oracle(device, lambda data, *parts: function(data, parts), [data, *parts], reference, checks)
    else:
        assert_matches_oracle(device, function, [data, indices], reference, checks)


@pytest.mark.parametrize(
    ("device", "operation"), [*product(DEVICES, ["one_hot"]), *product(ARRAY_API_DEVICES, ["multi_hot"])]
)
@fewer
@given(draws=st.data())
def test_encodings(device, operation, draws):
    labels, depth, options = draws.draw(encoding_calls(operation, DEVICES[device].dtypes))
    function = partial(getattr(hg, operation), depth=None if "classes" in options else depth, **options)
    checks = options["mode"] == "raise" or labels.dtype.kind == "f"
    assert_matches_oracle(
        device, function, [labels], partial(expected_encoding, operation, labels, depth, options), checks
    )


@pytest.mark.parametrize("device", ARRAY_API_DEVICES)
@given(draws=st.data())
def test_from_one_hot(device, draws):
    encoded, options = draws.draw(decoding_calls([dtype for dtype in DEVICES[device].dtypes if dtype != "c8"]))
    reference = partial(oracle.from_one_hot, encoded, **options)
    assert_matches_oracle(device, partial(hg.from_one_hot, **options), [encoded], reference, False)


@pytest.mark.parametrize("operation", [*GATHERS, "one_hot", "multi_hot"])
@fewer
@given(draws=st.data())
def test_shapes_with_no_values(operation, draws):
    if operation in GATHERS:
        *arrays, options = draws.draw(gather_calls(operation, Torch.dtypes))
        options = options | {"fill_value": None}
    else:
        *arrays, depth, options = draws.draw(encoding_calls(operation, Torch.dtypes))
        options |= {} if "classes" in options else {"depth": depth}
    function = partial(getattr(hg, operation), **options)
    result, expected = Torch("meta").run(function, *arrays), function(*arrays, mode="fill")
    assert (result.shape, result.element_size()) == (expected.shape, expected.itemsize)


@pytest.mark.parametrize("device", [device for device in DEVICES if device != "jit"])
@pytest.mark.parametrize(
    ("labels", "options"),
    [
        ([3, 0, 255], {"ignore_index": 255}),
        ([-2, 1], {"wrap_negative": True}),
        ([-3, 1], {"wrap_negative": True}),
        ([-3, 1], {"mode": "fill", "smoothing": 0.1}),
        ([1.0, np.nan], {}),
        ([1.0, np.nan], {"ignore_index": np.nan}),
        ([1.0, 2.5], {"mode": "fill"}),
        ([1.0, np.nan, 7.0], {"classes": [7, None, 1]}),
        ([1.0, 0.5], {"classes": [1, 2**40], "mode": "fill"}),
        ([65, 78, 99], {"classes": hg.DNA, "fill_value": 0.25}),
        ([], {}),
    ],
)
def test_depths_and_labels_that_the_oracle_lacks(device, labels, options):
    labels, function = np.array(labels), partial(hg.one_hot, **options)
    try:
        expected = function(labels)
    except (IndexError, ValueError) as error:
        with pytest.raises(type(error), match=f"^{re.escape(str(error))}$"):
            DEVICES[device].run(function, labels)
    else:
        assert_same_bits(DEVICES[device].run(function, labels), expected)


@pytest.mark.parametrize("device", ARRAY_API_DEVICES)
@pytest.mark.parametrize(
    "options",
    [
        {"depth": 3},
        {"depth": 3, "ignore_index": 9, "smoothing": 0.3, "axis": 0},
        {"classes": [2, 0, 7], "on_value": -1, "off_value": 1, "fill_value": 0},
    ],
)
def test_an_encoder_and_its_inverse(device, options):
    encoder, labels = hg.OneHot(mode="fill", **options), np.array([[2, 9], [0, 0]])
    assert_same_bits(DEVICES[device].run(lambda x: encoder.decode(encoder(x)), labels), encoder.decode(encoder(labels)))


@pytest.mark.parametrize("device", ARRAY_API_DEVICES)
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: hg.one_hot(x, 3, sparse=True), "SciPy array"),
        (lambda x: hg.one_hot(x, classes=["a"]), "must be integers or an alphabet"),
        (lambda x: hg.one_hot(x, 3, out=np.empty((2, 3), "f4")), "out is a ndarray"),
        (lambda x: hg.one_hot(x, 3, mode="fill", dtype="U1"), "cannot hold dtype <U1"),
        (lambda x: hg.one_hot(x, 3, mode="fill", on_value=x[0], dtype="i1"), "may not hold"),
        (lambda x: hg.gather(np.array(["a", "b"]), x), "cannot hold dtype <U1"),
        (lambda x: hg.gather(x, x > 0), "indices must be integers, not bool"),
        (lambda x: hg.OneHot(classes=["a", "b"]).decode(x), "use `from_one_hot`"),
    ],
)
def test_what_cannot_work_there_is_refused(device, call, message):
    with pytest.raises(TypeError, match=message):
        DEVICES[device].run(call, np.array([1, 0]))


@pytest.mark.parametrize("device", DEVICES)
def test_a_float_label_past_the_integers_is_never_missed(device):
    with pytest.raises(TypeError, match="too large"):
        DEVICES[device].run(partial(hg.one_hot, classes=[1, 2**63], mode="fill"), np.array([2.0**63]))


@pytest.mark.parametrize("device", [device for device in DEVICES if device != "jit"])
def test_out(device):
    def write(labels, bad, out):
        with pytest.raises(IndexError):
            hg.one_hot(bad, 2, out=out)
        with pytest.raises(ValueError, match="out has shape"):
            hg.one_hot(labels, 3, out=out)
        assert hg.one_hot(labels, 2, out=out) is out
        return out

    arrays = np.array([1, 0]), np.array([2, 1]), np.full((2, 2), 7, "i2")
    assert DEVICES[device].run(write, *arrays).tolist() == [[0, 1], [1, 0]]
