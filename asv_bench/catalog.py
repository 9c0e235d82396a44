"""The benchmarks' workloads, in the groups that `compare.py` and `regress.py` take on their command lines."""

from benchmarks import (
    columns,
    creating,
    decoding,
    encoding,
    everyday,
    gathering,
    interfaces,
    labels,
    models,
    onnx,
    shapes,
)
from harness.cases import Workload
from harness.series import Costs


def _workloads(*benchmarks: type[Costs]) -> list[Workload]:
    return [workload for benchmark in benchmarks for workload in benchmark.workloads]


# The jobs that peers can do too.
RACED = {
    "one_hot": _workloads(encoding.OneHot),
    "gather": _workloads(gathering.Slices),
    "elements": _workloads(gathering.Elements),
    "everyday": _workloads(
        everyday.Channels, everyday.Tables, everyday.Selections, everyday.Elements, everyday.Encodings
    ),
    "axes": _workloads(gathering.AlongAxis, gathering.Points),
    "labels": _workloads(
        labels.Letters, labels.Encoder, encoding.MultiHot, decoding.FromOneHot, encoding.Sparse, creating.Fill
    ),
    "lookups": _workloads(columns.Words, columns.LookUps),
    "tables": _workloads(columns.Dummies, columns.Encoder),
    "workflow": _workloads(columns.Workflow),
    "onnx": _workloads(onnx.Run),
    "interfaces": _workloads(interfaces.Torch, interfaces.Jax, interfaces.Xarray, interfaces.Dask, interfaces.Pandas),
    "models": _workloads(models.Backward, models.Compiled, models.Jitted, models.EagerJax),
    "opencl": _workloads(models.OpenCL),
}
GROUPS = RACED | {
    "others": _workloads(creating.FromArray, creating.FillLike, labels.RoundTrip, shapes.Infer, onnx.Read),
}
WORKLOADS = {workload.name: workload for group in GROUPS.values() for workload in group}
