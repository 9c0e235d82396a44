# What these kernels may touch. Every way into them asks here, the shortcuts too; NumPy serves the rest.

from hotgather._rules.plans import DecodePlan, FillPlan, GatherPlan


cdef inline bint is_readable(cnp.ndarray indices) noexcept:
    """Whether indices or labels have a C type."""
    return cnp.NPY_BOOL <= indices.descr.type_num <= cnp.NPY_DOUBLE


cdef int runs(plan) except -1:
    items = (plan.off if type(plan) is DecodePlan else plan.fill).dtype
    if type(plan) is DecodePlan:  # the decoder must know how the bits rank
        return items.type.__name__ == "bfloat16" if items.isbuiltin == 2 else items.itemsize <= 8
    # Objects need reference counts, and `StringDType` points into an arena. Past 2**53, C could not compare a float
    # label with `ignore_index` exactly.
    if items.hasobject or type(plan) is FillPlan:
        return not items.hasobject
    return all([-2**53 < index < 2**53 for index in (plan.rule.ignore or 0, *plan.rule.extra_ignored)])


def is_usable_for(plan, *inputs):
    for indices in () if type(plan) is DecodePlan else inputs[type(plan) is GatherPlan:]:
        if not is_readable(<cnp.ndarray?>indices):
            return False
    return <bint>runs(plan)
