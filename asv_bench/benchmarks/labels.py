"""Labels that are letters, and the `OneHot` encoder."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from harness import series
from harness.cases import Call, Prepared
from harness.jobs import NUMPY, encode

DNA = encode("dna-text", (64, 131072), 4, letters=True, index_dtype="uint8", dtype="uint8", rivals=NUMPY)


class Letters(series.CostsAndRatios):
    operation = "One-hot encode letters"
    workloads = (
        DNA,
        replace(DNA, name="dna-channels-first", axis=1),
        replace(DNA, name="dna-float32", dtype="float32"),
    )


class Encoder(series.CostsAndRatios):
    operation = "Encode with an encoder"
    workloads = (encode("encoder-tiny", (32,), 10, interface="encoder", rivals=NUMPY),)


def round_trip(count: int, hg: Any) -> Prepared:
    encoder = hg.OneHot(10)
    return lambda labels: encoder.decode(encoder(labels)), np.random.default_rng(0).integers(0, 10, count)


class RoundTrip(series.Costs):
    operation = "Encode and decode with an encoder"
    workloads = (
        Call("round-trip-tiny", partial(round_trip, 32)),
        Call("round-trip-million", partial(round_trip, 1_000_000)),
    )
