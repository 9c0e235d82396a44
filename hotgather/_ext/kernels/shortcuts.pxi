# The quick way in for calls on plain arrays.
#
# A shortcut raises no error of its own. It reuses the plan that the Python checks made for the same options, and hands
# anything unusual, a bad index included, to the function that its caller gave it.
# docs/architecture.md lists the rules that it repeats.

cimport cython
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport PyObject
from cpython.sequence cimport PySequence_Fast_ITEMS
from cpython.tuple cimport PyTuple_GET_SIZE
from libc.math cimport signbit

from hotgather._ext.lookup import look_up
from hotgather._rules.bounds import Rule as PlainRule
from hotgather._rules.dynamo import outside_compiler
from hotgather._rules.plans import OneHotOptions

cdef extern from "Python.h":
    ctypedef void* PyCFunction
    ctypedef struct PyMethodDef:
        const char* ml_name
        PyCFunction ml_meth
        int ml_flags
        const char* ml_doc

    int METH_FASTCALL
    object PyCFunction_New(PyMethodDef* definition, PyObject* owner)

cdef enum:
    RECENT = 16
    FEW_LABELS = 4096

cdef Py_ssize_t CLASSES = OneHotOptions._fields.index("classes")
cdef Py_ssize_t IGNORE_INDEX = OneHotOptions._fields.index("ignore_index")


cdef enum LabelsForm:
    # The labels of an encoding. An alphabet takes no integers but an array's, and nothing else takes text.
    ARRAY, INTEGERS, TEXT


cdef struct Options:
    # Borrowed from the caller's arguments: building a tuple of them costs a fifth of a small call.
    PyObject** values
    Py_ssize_t count


cdef inline Options read_options(PyObject** values, Py_ssize_t count) noexcept:
    """Options come one by one, or as one tuple."""
    if count == 1:
        return Options(PySequence_Fast_ITEMS(<object>values[0]), PyTuple_GET_SIZE(<object>values[0]))
    return Options(values, count)


cdef tuple as_tuple(Options options):
    return tuple([<object>options.values[at] for at in range(options.count)])


cdef class CachedPlan:
    """A plan, with the arguments that it was made for."""

    cdef tuple options
    cdef object dtype  # or whatever else must be the same object
    cdef int data_ndim
    cdef int index_ndim
    cdef Py_ssize_t count  # of coordinates, or -1 where the plan does not depend on it
    cdef Py_ssize_t depth
    cdef bint integers_only
    cdef bint takes_text
    cdef object keys  # if not None, labels are looked up among these, and `spec` encodes their columns
    cdef object spec  # None if the shortcut cannot run the plan

    def __cinit__(self, spec, tuple options, dtype, int data_ndim, int index_ndim, Py_ssize_t count=-1):
        self.spec, self.options, self.dtype = spec, options, dtype
        self.data_ndim, self.index_ndim, self.count = data_ndim, index_ndim, count


cdef list recent_gathers = [], recent_encodings = [], recent_decodings = [], recent_others = []


cdef inline bint is_integer_scalar(value) noexcept:
    return isinstance(value, cnp.integer) and not cnp.is_timedelta64_object(value)


cdef bint same_value(ours, theirs) except -1:
    """Whether an immutable value and another object are the same bits in the same type."""
    kind = type(ours)
    if kind is not type(theirs):
        return False
    if kind is float or isinstance(ours, cnp.floating):
        return ours == theirs and signbit(<double>ours) == signbit(<double>theirs)
    return (kind is int or kind is str or is_integer_scalar(ours)) and ours == theirs


cdef inline bint same_options(tuple ours, Options theirs) except -1:
    cdef Py_ssize_t at
    for at in range(theirs.count):
        if <PyObject*>ours[at] != theirs.values[at] and not same_value(ours[at], <object>theirs.values[at]):
            return False
    return True


cdef inline CachedPlan recall(list cache, Options options, dtype, int data_ndim, int index_ndim, Py_ssize_t count):
    cdef CachedPlan cached
    cdef Py_ssize_t at
    with cython.critical_section(cache):
        for at in range(len(cache)):
            cached = <CachedPlan>cache[at]
            if (
                cached.dtype is dtype and cached.data_ndim == data_ndim and cached.index_ndim == index_ndim
                and cached.count in (-1, count) and same_options(cached.options, options)
            ):
                if at:
                    cache[at], cache[at - 1] = cache[at - 1], cached
                return cached
    return None


cdef int remember(list cache, CachedPlan cached) except -1:
    """It must be complete, since other threads can use it at once."""
    with cython.critical_section(cache):
        cache.insert(0, cached)
        del cache[RECENT:]
    return 0


cdef cacheable_plan(plans, tuple arguments):
    try:
        return plans.get_if_cacheable(*arguments)
    except Exception:
        return None  # the general path raises it, in its proper order


def remembered(memo, tuple arguments, /):
    cdef Options options = Options(PySequence_Fast_ITEMS(arguments), len(arguments))
    cdef CachedPlan cached = recall(recent_others, options, memo, 0, 0, 0)
    if cached is not None:
        return cached.spec
    result = memo.get_if_cacheable(*arguments)
    if result is None:
        return memo(*arguments)
    remember(recent_others, CachedPlan(result, arguments, memo, 0, 0))
    return result


cdef inline bint is_plain(value) noexcept:
    return type(value) is cnp.ndarray


cdef inline cnp.ndarray plain_indices(value):
    return <cnp.ndarray>value if is_plain(value) else array_of_ints(value)


@cython.boundscheck(True)  # only then does Cython read a list safely with no GIL
cdef cnp.ndarray array_of_ints(value):
    """An array for an integer, or for lists of ints up to three deep; else None."""
    cdef cnp.npy_intp shape[3]
    cdef int ndim = 0
    cdef double size = 1
    cdef bint zeroed
    if is_integer_scalar(value):
        return cnp.PyArray_FROM_O(value)
    first = value
    while type(first) is list and len(<list>first) and ndim < 3:
        shape[ndim], first = len(<list>first), (<list>first)[0]
        size, ndim = size * shape[ndim], ndim + 1
    # The first row of ragged lists may promise any size.
    if type(first) is not int or (ndim > 1 and size > 2**20):
        return None
    cdef cnp.ndarray indices = memory.new_array(ndim, shape, INT64, &zeroed)
    return indices if read_ints(value, indices.data, ndim, shape, indices.strides) else None


@cython.boundscheck(True)
cdef bint read_ints(value, char* to, int ndim, const cnp.npy_intp* shape, const cnp.npy_intp* strides) except -1:
    cdef Py_ssize_t at
    if ndim == 0:
        return read_int(value, to)
    if type(value) is not list or len(<list>value) != shape[0]:
        return False
    for at in range(shape[0]):
        if not (
            read_int((<list>value)[at], to + 8 * at) if ndim == 1
            else read_ints((<list>value)[at], to + at * strides[0], ndim - 1, shape + 1, strides + 1)
        ):
            return False
    return True


cdef inline bint read_int(value, char* to) except -1:
    cdef int overflow = 0
    if type(value) is not int:
        return False
    (<int64_t*>to)[0] = PyLong_AsLongLongAndOverflow(value, &overflow)
    return not overflow


cdef cnp.dtype UINT8 = cnp.PyArray_DescrFromType(cnp.NPY_UINT8)


cdef cnp.ndarray short_text(text):
    """The codes of a little ASCII, as text or bytes; else None."""
    cdef cnp.npy_intp size = len(text)
    cdef bint zeroed
    if size > limits.small or not text.isascii():
        return None
    cdef bytes encoded = (<str>text).encode("ascii") if type(text) is str else text
    cdef cnp.ndarray codes = memory.new_array(1, &size, UINT8, &zeroed)
    memcpy(codes.data, <char*>encoded, size)
    return codes


cdef inline bint no_overlap(out, cnp.ndarray array) noexcept:
    """Whether `out` is None, or a plain array that lies wholly before or after another."""
    if out is None or not is_plain(out):
        return out is None
    return edge(<cnp.ndarray>out, 1) <= edge(array, -1) or edge(array, 1) <= edge(<cnp.ndarray>out, -1)


cdef char* edge(cnp.ndarray array, int side) noexcept:
    """The start (side -1) or end (side 1) of the memory that an array spans."""
    cdef int axis
    cdef Py_ssize_t offset = array.descr.itemsize if side > 0 else 0
    for axis in range(array.ndim):
        if array.strides[axis] * side > 0:
            offset += array.strides[axis] * (array.shape[axis] - 1)
    return shifted(array.data, offset)


cdef bint takes_result(cnp.ndarray array, int ndim, const cnp.npy_intp* shape, cnp.dtype dtype) noexcept:
    cdef int axis
    if array.ndim != ndim or array.descr is not dtype or not cnp.PyArray_ISWRITEABLE(array):
        return False
    for axis in range(ndim):
        if array.shape[axis] != shape[axis]:
            return False
    return cnp.PyArray_IS_C_CONTIGUOUS(array) or axes_nest(array)


cdef bint axes_nest(cnp.ndarray array) noexcept:
    """Whether a step along each axis clears all the axes of shorter steps. If so, no two elements overlap."""
    cdef int axis, other
    cdef double extent
    for axis in range(array.ndim):
        extent = array.descr.itemsize
        for other in range(array.ndim):
            if other != axis and llabs(array.strides[other]) <= llabs(array.strides[axis]):
                extent += llabs(array.strides[other]) * (array.shape[other] - 1.0)
        if array.shape[axis] > 1 and llabs(array.strides[axis]) < extent:
            return False
    return True


cdef inline bint are_indices(value, out) noexcept:
    """Whether the value is a plain array of integers, which writing to `out` cannot change."""
    return (
        is_plain(value) and cnp.PyArray_ISINTEGER(<cnp.ndarray>value) and is_readable(<cnp.ndarray>value)
        and no_overlap(out, <cnp.ndarray>value)
    )


cdef bint pair_sizes(GatherSpec spec, data, indices, cnp.npy_intp* shape) except -1:
    """Ask the layout for the shape, where the inputs differ on an axis that they share."""
    try:
        sizes = spec.plan.layout.shape(data.shape, indices.shape)
    except ValueError:
        return False
    for axis, size in enumerate(sizes):
        shape[axis] = size
    return True


cdef inline quick_gather(plans, cnp.ndarray data, indices, out, Options options):
    cdef cnp.ndarray first, result
    cdef cnp.npy_intp shape[MAX_AXES]
    cdef int axis, data_axis, index_axis, index_ndim
    cdef Py_ssize_t count
    cdef bint zeroed = False, in_parts = type(indices) is tuple and len(<tuple>indices) > 0
    if in_parts:
        first = coordinate_array(indices, 0)
        for part in <tuple>indices:
            if not (are_indices(part, out) and cnp.PyArray_SAMESHAPE(<cnp.ndarray>part, first)):
                return None
    else:
        indices = first = plain_indices(indices)
        if not are_indices(indices, out):
            return None
    index_ndim = first.ndim + in_parts
    count = len(<tuple>indices) if in_parts else first.shape[first.ndim - 1] if first.ndim else 0

    cdef CachedPlan cached = recall(recent_gathers, options, data.descr, data.ndim, index_ndim, count)
    if cached is None:
        plan = cacheable_plan(plans, (data.descr, data.ndim, index_ndim, count, *as_tuple(options)))
        if plan is None:
            return None
        made = GatherSpec(plan) if runs(plan) else None
        coordinates = count if plan.layout.packed else -1
        cached = CachedPlan(made, as_tuple(options), data.descr, data.ndim, index_ndim, coordinates)
        remember(recent_gathers, cached)
    cdef GatherSpec spec = <GatherSpec>cached.spec
    if spec is None or (in_parts and not spec.packed):
        return None

    for axis in range(spec.ndim):
        data_axis, index_axis = spec.data_axes[axis], spec.index_axes[axis]
        shape[axis] = data.shape[data_axis] if index_axis < 0 else first.shape[index_axis]
        if data_axis >= 0 and data.shape[data_axis] != shape[axis]:
            if in_parts or not pair_sizes(spec, data, first, shape):
                return None
            break
    if out is None:
        result = memory.new_array(spec.ndim, shape, data.descr, &zeroed)
    elif takes_result(<cnp.ndarray>out, spec.ndim, shape, data.descr) and no_overlap(out, data):
        result = <cnp.ndarray>out
    else:
        return None
    if not gather_into(spec, data, indices, result, out is not None, zeroed):
        return None
    note(SHORTCUT)
    return result if spec.ndim or out is not None else result[()]


cdef enter_gather(PyObject* _owner, PyObject** arguments, Py_ssize_t count):
    cdef Options options = read_options(arguments + 5, count - 5)
    plans, otherwise = <object>arguments[0], <object>arguments[1]
    data, indices, out = <object>arguments[2], <object>arguments[3], <object>arguments[4]
    result = quick_gather(plans, <cnp.ndarray>data, indices, out, options) if is_plain(data) else None
    return otherwise(data, indices, out, as_tuple(options)) if result is None else result


cdef bint is_direct(plan) except -1:
    """Whether an array of integers can go straight to the kernel."""
    looked_up = plan.classes is None or (plan.rule.table is not None and plan.length is None)
    return looked_up and plan.depth is not None and not plan.sparse and runs(plan)


@outside_compiler
def keys_to_look_up(plan):
    """The keys of classes that are words, wide integers or colours. None if the shortcut cannot run such a plan."""
    classes = plan.classes
    if classes is None or classes.alphabet is not None or classes.depth >= 2**31 or plan.sparse or not runs(plan):
        return None
    if not (classes.are_integers or classes.types == {str}):
        return None
    keys = classes.keys(())
    _made_now = keys.of_objects  # a look-up would make this dict where PyTorch's compiler can see it
    return keys


cdef inline CachedPlan recall_encoding(plans, int ndim, out, Options options):
    dtype = None if out is None else (<cnp.ndarray>out).descr
    cdef CachedPlan cached = recall(recent_encodings, options, dtype, 0, ndim, 0)
    if cached is not None:
        return cached
    plan = cacheable_plan(plans, (dtype, ndim, *as_tuple(options)))
    if plan is None:
        return None
    cached = CachedPlan(None, as_tuple(options), dtype, 0, ndim)
    if is_direct(plan):
        cached.spec = OneHotSpec(plan)
    elif cached.options[IGNORE_INDEX] is None:
        cached.keys = keys_to_look_up(plan)
        # An unknown label is bad in any mode, because only the general path can tell whether it is of the right kind.
        cached.spec = None if cached.keys is None else OneHotSpec(plan, PlainRule("raise"))
    cached.depth, cached.integers_only = plan.depth or 0, plan.classes is not None
    cached.takes_text = plan.classes is not None and plan.classes.alphabet is not None
    if cached.takes_text and cached.spec is not None:
        tabulate_letters(cached.spec, cached.depth)
    remember(recent_encodings, cached)
    return cached


cdef inline encode_as_cached(CachedPlan cached, cnp.ndarray labels, out):
    cdef cnp.npy_intp shape[MAX_AXES]
    cdef cnp.ndarray result
    cdef OneHotSpec spec = <OneHotSpec>cached.spec
    cdef int axis, ndim = labels.ndim + 1 - spec.multi
    cdef bint zeroed = False
    for axis in range(ndim):
        shape[axis] = cached.depth if axis == spec.axis else labels.shape[axis - (axis > spec.axis)]
    if out is None:
        try:
            result = new_encoding(spec, labels, ndim, shape, &zeroed)
        except MemoryError:
            return None  # the general path names the cause
    elif takes_result(<cnp.ndarray>out, ndim, shape, spec.dtype):
        result = <cnp.ndarray>out
    else:
        return None
    if not one_hot_into(spec, labels, result, out is not None, zeroed):
        return None
    note(SHORTCUT)
    return result


cdef inline quick_one_hot(plans, cnp.ndarray labels, LabelsForm form, out, Options options):
    cdef CachedPlan cached = recall_encoding(plans, labels.ndim, out, options) if no_overlap(out, labels) else None
    if cached is None or cached.spec is None or cached.keys is not None:
        return None
    cdef bint readable = is_readable(labels) and (cnp.PyArray_ISINTEGER(labels) or not cached.integers_only)
    if not readable or form == (INTEGERS if cached.takes_text else TEXT):
        return None
    return encode_as_cached(cached, labels, out)


@cython.boundscheck(True)
cdef quick_look_up(plans, labels, out, Options options):
    """Encode a word, or a few words, wide integers or colours."""
    cdef cnp.ndarray array = <cnp.ndarray>labels if is_plain(labels) else None
    classes = <object>options.values[CLASSES]
    if classes is None or classes.table is not None or not (out is None or is_plain(out)):
        return None
    if type(labels) is str:
        flat, shape = [labels], ()
    elif type(labels) is list and 0 < len(<list>labels) <= FEW_LABELS and type((<list>labels)[0]) is str:
        flat, shape = labels, (-1,)
    elif array is None or not 0 < size_of(array) <= FEW_LABELS or cnp.PyArray_ISBYTESWAPPED(array):
        return None
    elif array.descr.kind == c"U" and not classes.are_integers:
        flat, shape = array.reshape(-1), labels.shape
    elif not (cnp.PyArray_ISINTEGER(array) and classes.are_integers):
        return None
    elif not classes.channels:
        flat, shape = array.reshape(-1, 1), labels.shape
    elif array.ndim and array.shape[array.ndim - 1] == classes.channels:
        flat, shape = array.reshape(-1, classes.channels), labels.shape[: array.ndim - 1]
    else:
        return None
    cdef CachedPlan cached = recall_encoding(plans, len(shape), out, options)
    if cached is None or cached.keys is None or (array is None and classes.are_integers):
        return None
    columns = look_up(cached.keys, flat)
    return encode_as_cached(cached, columns if len(shape) == 1 else columns.reshape(shape), out)


cdef enter_one_hot(PyObject* _owner, PyObject** arguments, Py_ssize_t count):
    cdef Options options = read_options(arguments + 4, count - 4)
    plans, otherwise = <object>arguments[0], <object>arguments[1]
    indices, out = <object>arguments[2], <object>arguments[3]
    cdef bint is_text = type(indices) is str or type(indices) is bytes
    cdef cnp.ndarray labels = short_text(indices) if is_text else plain_indices(indices)
    cdef LabelsForm form = TEXT if is_text else ARRAY if labels is indices else INTEGERS
    result = None if labels is None else quick_one_hot(plans, labels, form, out, options)
    if result is None:
        result = quick_look_up(plans, labels if form == INTEGERS and labels is not None else indices, out, options)
    return otherwise(indices, out, as_tuple(options)) if result is None else result


cdef enter_decode(PyObject* _owner, PyObject** arguments, Py_ssize_t count):
    cdef Options options = read_options(arguments + 3, count - 3)
    cdef cnp.ndarray result, encoded = <cnp.ndarray>arguments[2]
    cdef CachedPlan cached
    plans, otherwise = <object>arguments[0], <object>arguments[1]
    if is_plain(encoded):
        cached = recall(recent_decodings, options, encoded.descr, encoded.ndim, 0, 0)
        if cached is None:
            plan = cacheable_plan(plans, (encoded.descr, encoded.ndim, *as_tuple(options)))
            if plan is not None and runs(plan):
                cached = CachedPlan(DecodeSpec(plan), as_tuple(options), encoded.descr, encoded.ndim, 0)
                remember(recent_decodings, cached)
        if cached is not None:
            note(SHORTCUT)
            result = run_decode(<DecodeSpec>cached.spec, encoded)
            return result if result.ndim else result[()]
    return otherwise(encoded, as_tuple(options))


# A `def` with `*options` would build the tuple, so these take CPython's array of arguments as it is.
cdef PyMethodDef entries[3]
entries[0] = PyMethodDef(b"gather_shortcut", <PyCFunction><void*>enter_gather, METH_FASTCALL, NULL)
entries[1] = PyMethodDef(b"one_hot_shortcut", <PyCFunction><void*>enter_one_hot, METH_FASTCALL, NULL)
entries[2] = PyMethodDef(b"decode_shortcut", <PyCFunction><void*>enter_decode, METH_FASTCALL, NULL)
gather_shortcut = PyCFunction_New(&entries[0], NULL)
one_hot_shortcut = PyCFunction_New(&entries[1], NULL)
decode_shortcut = PyCFunction_New(&entries[2], NULL)
