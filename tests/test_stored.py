"""What users stored with a released version still opens, and gives what it gave then.

The files in `data/0.1` were written by commit f97e479, and those in `data/0.2` by 9eb7720. Never write them again.
"""

import pickle
import runpy
from datetime import date
from pathlib import Path

import numpy as np
import pytest
from assertions import assert_same_bits

pytestmark = pytest.mark.usefixtures("backend")

STORED = Path(__file__).parent / "data"

# For each encoder: labels, the result's dtype, the result, and what that decodes to.
ENCODERS_0_1 = {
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
ENCODERS_0_2 = {
    "depth": ENCODERS_0_1["depth"],
    "inferred-depth": ENCODERS_0_1["inferred-depth"],
    "sparse": ENCODERS_0_1["sparse"],
    "word-mapping": ENCODERS_0_1["word-mapping"],
    "smoothing": ([0, None], "f4", [[0.75, 0.25], [0, 0]], [0, -1]),
    "dna": (["gN"], "f4", [[[0, 0, 1, 0], [0.25] * 4, [0.25] * 4]], [["G", "N", "N"]]),
    "alphabet": (["Bé", "?"], "?", [[[1, 0], [0, 1]], [[0, 0], [0, 0]]], [["A", "é"], ["?", "?"]]),
    "bytes": (b"\xe9A", "f2", [[0, 1], [1, 0]], ["é", "A"]),
    "characters": (["F", "MX"], "f4", [[0, 1], [0, 0]], ["F", ""]),
    "words": (["émeu", np.nan, "?"], "f4", [[0, 0, 1], [0, 1, 0], [0, 0, 0]], ["émeu", None, "?"]),
    "wide-integers": ([-(2**70), 2**60], "i1", [[-1, -1, 1], [1, -1, -1]], [-(2**70), 2**60]),
    "floats": ([2, 0.5], "f4", [[0, 1], [1, 0]], [2.0, 0.5]),
    "colours": ([(255, 0, 0), (9, 9, 9)], "f4", [[0, 1], [0, 0]], [[255, 0, 0], [9, 9, 9]]),
    "dates": ([date(2024, 10, 27)], "f4", [[0, 1]], [date(2024, 10, 27)]),
    "from-0.1": ([71, 65], "f4", [[0, 0, 1, 0], [1, 0, 0, 0]], ["G", "A"]),
}
ENCODERS = {"0.1": ENCODERS_0_1, "0.2": ENCODERS_0_2}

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


@pytest.mark.parametrize(
    ("version", "name"), sorted((path.parts[-3], path.stem) for path in STORED.glob("*/encoders/*.pickle"))
)
def test_encoder(version, name):
    if name == "sparse":
        pytest.importorskip("scipy")
    labels, dtype, expected, decoded = ENCODERS[version][name]
    for encoder in opened(f"{version}/encoders/{name}"):
        encoded = encoder(labels)
        assert_same_bits(encoded.toarray() if name == "sparse" else encoded, np.array(expected, dtype))
        assert encoder.decode(encoded).tolist() == decoded


def test_labels_that_a_new_encoder_reads_otherwise():
    for encoder in opened("0.1/encoders/string"):
        for codes in ([71, 65], [np.int64(71), 65], range(71, 64, -6)):
            assert_same_bits(encoder(codes), encoder("GA"))
        assert b"hotgather._" not in pickle.dumps(encoder)
    pd = pytest.importorskip("pandas")
    for encoder in opened("0.1/encoders/depth"):
        for categories in ([2, 1, 0], list("xyz")):
            result = encoder(pd.Series(pd.Categorical.from_codes([0, 2], categories)))
            assert_same_bits(result.to_numpy(), encoder([0, 2]))


@pytest.mark.parametrize("name", ["0.1/model", "0.2/model", "0.2/external-model"])
def test_onnx_model(name):
    pytest.importorskip("onnx")
    for model in opened(name):
        assert [info.name for info in model.inputs] == list(FEEDS)
        assert model.optional_inputs == [("values", np.float32, (2,))]
        assert [info.name for info in model.outputs] == list(OUTPUTS)
        for actual, expected in zip(model.run(None, FEEDS), OUTPUTS.values(), strict=True):
            assert_same_bits(actual, expected)


@pytest.mark.parametrize("version", ["0.1", "0.2"])
def test_generated_module(version):
    forward = runpy.run_path(str(STORED / version / "module.py"))["forward"]
    for actual, expected in zip(forward(**FEEDS), OUTPUTS.values(), strict=True):
        assert_same_bits(actual, expected)
