"""What users stored with a released version still opens, and gives what it gave then.

The files in `data/0.1` were written by commit f97e479. Never write them again.
"""

import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest
from awkward import same_bits

pytestmark = pytest.mark.usefixtures("backend")

STORED = Path(__file__).parent / "data" / "0.1"

# For each encoder: labels, the result's dtype, the result, and what that decodes to.
ENCODERS = {
    "depth": ([1, 255], "f4", [[0.05, 0.05], [0.9, 0.05], [0.05, 0.05]], [1, 255]),
    "inferred-depth": ([2, -1], "u1", [[0, 0, 1], [0, 0, 1]], [2, 2]),
    "sparse": ([3, 9], "f4", [[0, 0, 0, 1], [0, 0, 0, 0]], [3, -1]),
    "halves": ("aNC", "f2", [[1, 0.5, 0], [0, 0.5, 1]], ["A", "N", "C"]),
    "string": (["GN", "AC"], "f4", [[[0, 0, 1, 0], [0.25] * 4], [[1, 0, 0, 0], [0, 1, 0, 0]]], [["G", ""], ["A", "C"]]),
    "bytes": (b"\xe9A", "?", [[0, 0, 1], [1, 0, 0]], ["é", "A"]),
    "characters": (["FM", "MX"], "f4", [[[1, 0], [0, 1]], [[0, 1], [0, 0]]], [["F", "M"], ["M", ""]]),
    "character-mapping": ("aNC", "u1", [[1, 0], [0, 0], [0, 1]], ["A", "N", "C"]),
    "words": (["émeu", "?"], "f4", [[0, 0, 1], [0, 0, 0]], ["émeu", "?"]),
    "byte-words": (["dog", b"cat"], "f4", [[0, 1], [1, 0]], ["dog", "cat"]),
    "word-mapping": (["kitten", "dog", "emu"], "f4", [[1, 0, 0], [0, 0, 1], [0, 0, 0]], ["cat", "dog", ""]),
    "integers": ([255, 0], "i1", [[-1, -1, 1], [1, -1, -1]], [255, 0]),
    "wide-integers": ([2**60, 8], "f4", [[1, 0, 0], [0, 0, 0]], [2**60, -1]),
    "range": ([3], "U3", [["no", "no", "yes"]], [3]),
    "integer-mapping": ([8, 255, 26], "f4", [[0, 1], [0, 0], [1, 0]], [7, 255, 26]),
}

FEEDS = {"ids": np.array([2, 0]), "labels": np.float32([1.5, -1]), "depth": np.array(3), "shape": np.array([1, 4])}
OUTPUTS = {
    "rows": np.float32([[4, 5], [0, 1]]),
    "targets": np.float32([[0, 1, 0], [0, 0, 1]]),
    "fixed": np.int64([[0, 5], [0, 0], [5, 0]]),
    "reshaped": np.float32([[4, 5, 0, 1]]),
    "expanded": np.float32([[1.5] * 4]),
    "words": np.array(["é", "cat"], object),
    "halves": np.float16([1.5, -1]),
    "printed": np.array(["1.5", "-1"], object),
    "parsed": np.int32([9, 7]),
    "points": np.float32([1, 78]),
    "elements": np.float32([[0, 5]]),
}


def opened(name):
    """The stored object, and the same after it is stored again."""
    stored = pickle.loads((STORED / f"{name}.pickle").read_bytes())
    return stored, pickle.loads(pickle.dumps(stored))


@pytest.mark.parametrize("name", sorted(path.stem for path in STORED.glob("encoders/*.pickle")))
def test_encoder(name):
    if name == "sparse":
        pytest.importorskip("scipy")
    labels, dtype, expected, decoded = ENCODERS[name]
    for encoder in opened(f"encoders/{name}"):
        encoded = encoder(labels)
        same_bits(encoded.toarray() if name == "sparse" else encoded, np.array(expected, dtype))
        assert encoder.decode(encoded).tolist() == decoded


def test_labels_that_a_new_encoder_reads_otherwise():
    for encoder in opened("encoders/string"):
        for codes in ([71, 65], [np.int64(71), 65], range(71, 64, -6)):
            same_bits(encoder(codes), encoder("GA"))
        assert b"hotgather._" not in pickle.dumps(encoder)
    pd = pytest.importorskip("pandas")
    for encoder in opened("encoders/depth"):
        for categories in ([2, 1, 0], list("xyz")):
            result = encoder(pd.Series(pd.Categorical.from_codes([0, 2], categories)))
            same_bits(result.to_numpy(), encoder([0, 2]))


def test_onnx_model():
    pytest.importorskip("onnx")
    for model in opened("model"):
        assert [info.name for info in model.inputs] == list(FEEDS)
        assert model.optional_inputs == [("values", np.float32, (2,))]
        assert [info.name for info in model.outputs] == list(OUTPUTS)
        for actual, expected in zip(model.run(None, FEEDS), OUTPUTS.values(), strict=True):
            same_bits(actual, expected)


def test_generated_module():
    forward = runpy.run_path(str(STORED / "module.py"))["forward"]
    for actual, expected in zip(forward(**FEEDS), OUTPUTS.values(), strict=True):
        same_bits(actual, expected)
