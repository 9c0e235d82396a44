# The quick way in for calls on plain arrays.
#
# A shortcut knows no rule and raises no error of its own. It reuses the plan that the Python checks made for the same
# options, and hands anything unusual, a bad index included, to the general path.

from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.long cimport PyLong_AsLongLongAndOverflow

cdef enum:
    RECENT = 16


cdef class Recent:
    """A plan, with the arguments that it was made for."""

    cdef tuple options
    cdef object dtype
    cdef int data_ndim
    cdef int index_ndim
    cdef Py_ssize_t count  # of coordinates, or -1 where the plan does not depend on it
    cdef Py_ssize_t depth
    cdef bint integers_only
    cdef object spec  # None if the shortcut cannot run the plan


cdef list recent_gathers = [], recent_encodings = []


cdef bint same_options(tuple ours, tuple theirs) except -1:
    """`ours` are immutable, so the same objects, or the same bits in the same types, make the same plan."""
    cdef Py_ssize_t at
    cdef double first, second
    if ours is theirs:
        return True
    for at in range(len(ours)):
        if <void*>ours[at] == <void*>theirs[at]:
            continue
        kind = type(ours[at])
        if kind is not type(theirs[at]):
            return False
        if kind is float:
            first, second = PyFloat_AS_DOUBLE(ours[at]), PyFloat_AS_DOUBLE(theirs[at])
            if memcmp(&first, &second, sizeof(double)):
                return False
        elif not ((kind is int or kind is str) and ours[at] == theirs[at]):
            return False
    return True


cdef Recent recall(list recents, tuple options, dtype, int data_ndim, int index_ndim, Py_ssize_t count):
    cdef Recent recent
    cdef Py_ssize_t at
    for at in range(len(recents)):
        recent = <Recent>recents[at]
        if (
            recent.dtype is dtype and recent.data_ndim == data_ndim and recent.index_ndim == index_ndim
            and recent.count in (-1, count) and same_options(recent.options, options)
        ):
            if at:
                recents[at], recents[at - 1] = recents[at - 1], recent
            return recent
    return None


cdef Recent remember(list recents, tuple options, dtype, int data_ndim, int index_ndim):
    cdef Recent recent = Recent.__new__(Recent)
    recent.options, recent.dtype, recent.data_ndim, recent.index_ndim = options, dtype, data_ndim, index_ndim
    recent.count = -1
    recents.insert(0, recent)
    del recents[RECENT:]
    return recent


cdef lasting_plan(plans, tuple arguments):
    try:
        return plans.lasting(*arguments)
    except Exception:
        return None  # the general path raises it, in its proper order


cdef inline bint is_plain(value) noexcept:
    return type(value) is cnp.ndarray


cdef cnp.ndarray plain_indices(value):
    """An array for an array, an integer or a flat list of ints; else None."""
    cdef cnp.npy_intp at, size = len(<list>value) if type(value) is list else 1
    cdef int overflow = 0
    cdef bint zeroed
    if is_plain(value):
        return <cnp.ndarray>value
    if isinstance(value, cnp.integer):
        return cnp.PyArray_FROM_O(value)
    if type(value) is not int and type(value) is not list:
        return None
    cdef cnp.ndarray indices = memory.new_array(type(value) is list, &size, INT64, &zeroed)
    if type(value) is list and len(<list>value) != size:
        return None
    for at in range(size):
        number = (<list>value)[at] if type(value) is list else value
        if type(number) is not int:
            return None
        (<int64_t*>indices.data)[at] = PyLong_AsLongLongAndOverflow(number, &overflow)
        if overflow:
            return None
    return indices


cdef bint overlap(cnp.ndarray first, cnp.ndarray second) noexcept:
    return edge(first, -1) < edge(second, 1) and edge(second, -1) < edge(first, 1)


cdef inline char* edge(cnp.ndarray array, int side) noexcept:
    """The start (side -1) or end (side 1) of the memory that an array spans."""
    cdef int axis
    cdef Py_ssize_t offset = array.descr.itemsize if side > 0 else 0
    for axis in range(array.ndim):
        if array.strides[axis] * side > 0:
            offset += array.strides[axis] * (array.shape[axis] - 1)
    return shifted(array.data, offset)


cdef bint takes_result(out, int ndim, const cnp.npy_intp* shape, cnp.dtype dtype) noexcept:
    cdef int axis
    if not is_plain(out):
        return False
    cdef cnp.ndarray array = <cnp.ndarray>out
    if array.ndim != ndim or array.descr is not dtype or not cnp.PyArray_ISWRITEABLE(array):
        return False
    for axis in range(ndim):
        if array.shape[axis] != shape[axis] or array.strides[axis] == 0:
            return False
    return True


cdef quick_gather(plans, cnp.ndarray data, indices, out, tuple options):
    cdef cnp.ndarray first, part, result
    cdef cnp.npy_intp shape[MAX_AXES]
    cdef int axis, data_axis, index_axis, index_ndim
    cdef Py_ssize_t count
    cdef bint zeroed = False, in_parts = type(indices) is tuple and len(<tuple>indices) > 0
    if not in_parts:
        indices = plain_indices(indices)
    for value in <tuple>indices if in_parts else (indices,):
        if not is_plain(value):
            return None
        part, first = <cnp.ndarray>value, coordinate_array(indices, 0)
        if not cnp.PyArray_ISINTEGER(part) or (in_parts and not cnp.PyArray_SAMESHAPE(part, first)):
            return None
        if out is not None and (not is_plain(out) or overlap(<cnp.ndarray>out, part)):
            return None
    first = coordinate_array(indices, 0)
    index_ndim = first.ndim + in_parts
    count = len(<tuple>indices) if in_parts else first.shape[first.ndim - 1] if first.ndim else 0

    cdef Recent recent = recall(recent_gathers, options, data.descr, data.ndim, index_ndim, count)
    if recent is None:
        plan = lasting_plan(plans, (data.descr, data.ndim, index_ndim, count, options))
        if plan is None:
            return None
        made = GatherSpec(plan)
        recent = remember(recent_gathers, options, data.descr, data.ndim, index_ndim)
        recent.spec, recent.count = made, count if made.packed else -1
    cdef GatherSpec spec = <GatherSpec>recent.spec
    if in_parts and not spec.packed:
        return None

    for axis in range(spec.ndim):
        data_axis, index_axis = spec.data_axes[axis], spec.index_axes[axis]
        shape[axis] = data.shape[data_axis] if index_axis < 0 else first.shape[index_axis]
        if data_axis >= 0 and data.shape[data_axis] != shape[axis]:
            return None  # the layout must say how unequal sizes pair up
    if out is None:
        result = memory.new_array(spec.ndim, shape, data.descr, &zeroed)
    elif takes_result(out, spec.ndim, shape, data.descr) and not overlap(<cnp.ndarray>out, data):
        result = <cnp.ndarray>out
    else:
        return None
    if not gather_into(spec, data, indices, result, out is not None, zeroed):
        return None
    return result if spec.ndim or out is not None else result[()]


def gather_shortcut(plans, general, data, indices, out, options, /):
    result = quick_gather(plans, <cnp.ndarray>data, indices, out, <tuple>options) if is_plain(data) else None
    return general(data, indices, out, options) if result is None else result


cdef quick_one_hot(plans, cnp.ndarray labels, out, tuple options):
    cdef cnp.npy_intp shape[MAX_AXES]
    cdef cnp.ndarray result
    cdef int axis
    cdef bint zeroed = False
    if out is not None and (not is_plain(out) or overlap(<cnp.ndarray>out, labels)):
        return None
    dtype = None if out is None else (<cnp.ndarray>out).descr

    cdef Recent recent = recall(recent_encodings, options, dtype, 0, labels.ndim, 0)
    if recent is None:
        plan = lasting_plan(plans, (dtype, labels.ndim, options))
        if plan is None:
            return None
        made = OneHotSpec(plan) if plan.is_direct else None
        recent = remember(recent_encodings, options, dtype, 0, labels.ndim)
        recent.spec, recent.depth, recent.integers_only = made, plan.depth or 0, plan.classes is not None
    if recent.spec is None or not (cnp.PyArray_ISINTEGER(labels) or not recent.integers_only and is_other_label(labels)):
        return None

    cdef OneHotSpec spec = <OneHotSpec>recent.spec
    cdef int ndim = labels.ndim + 1 - spec.multi
    for axis in range(ndim):
        shape[axis] = recent.depth if axis == spec.axis else labels.shape[axis - (axis > spec.axis)]
    if out is None:
        result = memory.new_array(ndim, shape, spec.dtype, &zeroed)
    elif takes_result(out, ndim, shape, spec.dtype):
        result = <cnp.ndarray>out
    else:
        return None
    return result if one_hot_into(spec, labels, result, out is not None, zeroed) else None


cdef inline bint is_other_label(cnp.ndarray labels) noexcept:
    return labels.descr.type_num in (cnp.NPY_BOOL, cnp.NPY_FLOAT, cnp.NPY_DOUBLE)


def one_hot_shortcut(plans, general, indices, out, options, /):
    cdef cnp.ndarray labels = plain_indices(indices)
    result = None if labels is None else quick_one_hot(plans, labels, out, <tuple>options)
    return general(indices, out, options) if result is None else result
