"""`one_hot` and `multi_hot`."""

from hotgather._rules import layout
from hotgather._rules.arguments import as_count
from hotgather._rules.backend import Backend
from hotgather._rules.bounds import Rule
from hotgather._rules.out import check_out
from hotgather._rules.plans import OneHotOptions, one_hot_plans
from hotgather._rules.types import HasShape


def one_hot[OwnArray: HasShape, OwnLabels: HasShape](
    backend: Backend[OwnArray, OwnLabels], indices: object, out: object, options: OneHotOptions
) -> object:
    labels = backend.read_labels(indices, options)
    target = None if out is None else backend.read_out(out)
    out_dtype = None if target is None else backend.dtype_of(target)

    symbolic_depth = None
    if backend.is_symbolic(options.depth):
        # A plan holds only plain values, so it is made as for a depth that is not known yet.
        symbolic_depth, options = options.depth, options._replace(depth=None)
    plan = one_hot_plans(out_dtype, len(labels.shape), *options)
    depth = plan.depth if symbolic_depth is None else symbolic_depth
    if depth is None:
        depth = infer_depth(backend, labels, plan.rule)
        if options.smoothing is not None and not backend.is_symbolic(depth):  # the values depend on the depth
            plan = one_hot_plans(out_dtype, len(labels.shape), *options._replace(depth=depth))

    shape = layout.one_hot(labels.shape, depth, plan.axis, plan.multi)
    if target is None:
        return backend.one_hot(labels, options, plan, shape, None)

    if plan.sparse:
        raise ValueError("sparse=True builds a new array, so it cannot write to out")
    check_out(backend.dtype_of(target), target.shape, plan.on.dtype, shape)
    backend.write(target, backend.one_hot(labels, options, plan, shape, target))
    return out


def infer_depth[OwnArray: HasShape, OwnLabels: HasShape](
    backend: Backend[OwnArray, OwnLabels], labels: OwnLabels, rule: Rule
) -> int:
    depth = backend.largest_label(labels, rule) + 1
    return depth if backend.is_symbolic(depth) else as_count(max(depth, 0), "depth (the largest label plus one)")
