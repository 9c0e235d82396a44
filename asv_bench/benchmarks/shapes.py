"""`hotgather.shapes`."""

from typing import Any

from harness import series
from harness.cases import Call, Prepared


def every_rule(hg: Any) -> Prepared:
    gathers = [hg.shapes.gather, hg.shapes.gather_elements, hg.shapes.take_along_axis, hg.shapes.gather_nd]
    return lambda shape: [hg.shapes.one_hot(shape, 10), *(rule(shape, shape) for rule in gathers)], ("batch", 2)


class Infer(series.Costs):
    operation = "Infer shapes without data"
    workloads = (Call("shapes", every_rule),)
