"""`gather`, `gather_elements`, `take_along_axis` and `gather_nd`."""

from harness import series
from harness.jobs import NUMPY, take

CUBE = (128, 160, 200)


class Slices(series.CostsAndRatios):
    operation = "Gather slices"
    workloads = (
        take("rows-tiny", (100, 8), (16,)),
        take("embedding", (50257, 768), (8, 1024)),
        take("recsys-rows", (4_000_000, 16), (200_000,)),
        take("shuffle-images", (50000, 32, 32, 3), (512,), dtype="uint8"),
        take("mesh-vertices", (500_000, 3), (1_000_000, 3), index_dtype="int32"),
        take("permute-1d", (10_000_000,), (10_000_000,), dtype="float64"),
        take("palette", (256, 3), (1080, 1920), index_dtype="uint8", dtype="uint8"),
        take("tone-curve", (256,), (1080, 1920), index_dtype="uint8", dtype="uint8"),
        take("columns", (20000, 512), (128,), axis=1),
    )


class Elements(series.CostsAndRatios):
    operation = "Gather elements and pixels"
    workloads = (
        take("q-values", (256, 18), (256, 1), axis=1, op="gather_elements"),
        take("sort-rows", (4096, 1024), (4096, 1024), axis=1, op="gather_elements"),
        take("pixels", (1024, 1024, 3), (500_000, 2), op="gather_nd"),
    )


class AlongAxis(series.CostsAndRatios):
    operation = "Take along an axis"
    workloads = (
        take("along-tiny", (32, 10), (32, 3), axis=1, op="take_along_axis", rivals=NUMPY),
        take("along-first-axis", CUBE, CUBE, axis=0, op="take_along_axis", rivals=NUMPY),
        take("along-middle-axis", CUBE, CUBE, axis=1, op="take_along_axis", rivals=NUMPY),
        take("along-last-axis", CUBE, CUBE, axis=2, op="take_along_axis", rivals=NUMPY),
    )


class Points(series.CostsAndRatios):
    operation = "Gather by coordinates"
    workloads = (
        take("points-tiny", (20, 20), (16, 2), op="gather_nd", rivals=NUMPY),
        take("points", (1000, 1000, 2), (1_000_000, 2), op="gather_nd", rivals=NUMPY),
    )
