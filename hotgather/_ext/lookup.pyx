"""Looking labels up: in a hash table of bytes on the pool, or for Python's objects in a dict.

`factorize` does the same, and adds each label that it does not find. `split` cuts text into tags before that.
"""

import os

cimport cython
cimport numpy as cnp
from cpython.dict cimport PyDict_GetItemWithError, PyDict_SetDefault
from cpython.object cimport PyObject
from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.stdint cimport INT64_MAX, int8_t, int32_t, int64_t, uint8_t, uint32_t, uint64_t, uintptr_t
from libc.string cimport memchr, memcmp, memcpy, memset

from hotgather._ext cimport memory, pool
from hotgather._ext.intrinsics cimport hg_unlikely
from hotgather._ext.scratch cimport Scratch

import numpy as np

from hotgather._rules.dynamo import outside_compiler
from hotgather._rules.errors import malformed_text_error
from hotgather._rules.labels.forms import Text, object_array, offsets_from_counts

cnp.import_array()

include "hash_table.pxi"

cdef enum:
    BLOCK = 256  # labels in a unit of work
    LABEL_WORK = 150  # the cost of one, in the pool's bytes
    VIEW = 16  # the bytes of an Arrow view
    MAX_INLINE_BYTES = 12  # and of the longest string that it holds itself
    RECENT = 4096
    ROUND = 1 << 17  # the most labels that are looked up before the new ones among them are added

cdef enum Form:
    OFFSETS_32, OFFSETS_64, VIEWS, FIXED, PADDED

cdef struct Buffer:
    uintptr_t start
    int64_t size

cdef struct Labels:
    Form form
    Py_ssize_t count
    const char* entries
    Py_ssize_t step
    Py_ssize_t width  # of a fixed or padded label
    Py_ssize_t unit  # the bytes of one zero of its padding
    Buffer text  # what offsets point into. For a fixed or padded label, what may be read from the first,
    Py_ssize_t run  # and how much less from each next one.
    const Buffer* buffers  # what views point into. Before these are the views themselves, and after them an empty one.
    uint64_t buffer_count

cdef struct Job:
    Slots table
    Labels labels
    Py_ssize_t first  # the rows to look up
    Py_ssize_t last
    char* columns
    int column_width


cdef object read_labels(Labels* labels, values):
    """The result owns the memory that `labels` points into."""
    cdef cnp.ndarray entries, array, buffers = None
    cdef Buffer* buffer
    labels.count, labels.width = len(values), 0
    if type(values) is Text:
        entries = cnp.PyArray_GETCONTIGUOUS(values.entries)
        labels.form = VIEWS if entries.ndim == 2 else OFFSETS_32 if entries.descr.itemsize == 4 else OFFSETS_64
        labels.buffer_count = len(values.buffers)
        buffers = np.zeros((labels.buffer_count + 2, sizeof(Buffer)), np.uint8)
        buffer = <Buffer*>buffers.data
        labels.buffers = buffer + 1
        for array in (entries, *values.buffers):
            buffer[0] = Buffer(<uintptr_t>array.data, cnp.PyArray_NBYTES(array))
            buffer += 1
        labels.text = labels.buffers[0]
    elif values.ndim == 1:
        entries, labels.form, labels.width = values, PADDED, values.itemsize
    else:
        entries = values if values.shape[1] == 1 or values.strides[1] == values.itemsize else values.copy()
        labels.form, labels.width = FIXED, values.shape[1] * values.itemsize
    labels.unit = 4 if entries.descr.kind == c"U" else 1
    labels.entries, labels.step = entries.data, VIEW if labels.form == VIEWS else entries.strides[0]
    if labels.form >= FIXED:
        labels.run = labels.width if labels.step == labels.width else 0
        labels.text = Buffer(0, labels.width + labels.run * (labels.count - 1))
    return values, entries, buffers


cdef inline Key key_at(const Labels* labels, Form form, Py_ssize_t row) noexcept nogil:
    """If the buffers are broken or changing, less than the key is readable."""
    cdef const char* start = labels.entries + row * labels.step
    cdef int64_t size = labels.width
    cdef uint64_t first, own
    cdef int32_t view[4]
    cdef Buffer buffer = labels.text
    if form == FIXED or form == PADDED:
        while form == PADDED and size >= 8 and word_at(start + size - 8) == 0:
            size -= 8
        while form == PADDED and size and start[size - 1] == 0:
            size -= 1
        size += -size & (labels.unit - 1) if form == PADDED else 0
        return Key(start, size, buffer.size - row * labels.run)
    if form == VIEWS:
        memcpy(view, start, VIEW)
        size, own = view[0], -<uint64_t>(view[0] <= MAX_INLINE_BYTES)  # a mask, since a branch here is a toss-up
        buffer = labels.buffers[<int64_t>(own | min(<uint32_t>view[2], labels.buffer_count))]
        first = own & (row * VIEW + 4) | ~own & <uint32_t>view[3]
    elif form == OFFSETS_32:
        memcpy(view, start, 8)
        first, size = <uint32_t>view[0], <int64_t>view[1] - view[0]
    else:
        first = word_at(start) & INT64_MAX
        size = word_at(start + 8) - first
    return Key(<char*>(buffer.start + first), size, buffer.size - <int64_t>first)


cdef inline void look_up_as(
    const Job* job, Form form, int words, Py_ssize_t first, int32_t[::1] columns
) noexcept nogil:
    cdef Slots table = job.table
    cdef Labels labels = job.labels
    cdef Py_ssize_t j
    for j in range(columns.shape[0]):
        columns[j] = column_of(table, key_at(&labels, form, first + j), words)


cdef inline void look_up_by(const Job* job, Form form, Py_ssize_t first, int32_t[::1] columns) noexcept nogil:
    if job.table.words == 1:
        look_up_as(job, form, 1, first, columns)
    elif job.table.words == 2:
        look_up_as(job, form, 2, first, columns)
    else:
        look_up_as(job, form, WORDS, first, columns)


cdef bint look_up_blocks(void* context, Py_ssize_t first, Py_ssize_t last, Scratch* _scratch) noexcept nogil:
    cdef const Job* job = <Job*>context
    cdef int32_t wide[BLOCK]
    cdef int32_t[::1] columns = None
    cdef int8_t* narrow
    cdef Py_ssize_t block, j, row
    for block in range(first, last):
        row = job.first + block * BLOCK
        columns._data = <char*>wide if job.column_width == 1 else job.columns + 4 * row
        columns.shape[0] = min(job.last - row, BLOCK)
        if job.labels.form == OFFSETS_32:
            look_up_by(job, OFFSETS_32, row, columns)
        elif job.labels.form == OFFSETS_64:
            look_up_by(job, OFFSETS_64, row, columns)
        elif job.labels.form == VIEWS:
            look_up_by(job, VIEWS, row, columns)
        elif job.labels.form == FIXED:
            look_up_by(job, FIXED, row, columns)
        else:
            look_up_by(job, PADDED, row, columns)
        narrow = <int8_t*>job.columns + row
        if job.column_width == 1:
            for j in range(columns.shape[0]):
                narrow[j] = wide[j]
    return True


cdef int run_look_up(Job* job) except -1:
    cdef Py_ssize_t count = job.last - job.first
    cdef double work = <double>count * (LABEL_WORK + job.labels.width)
    return pool.run(look_up_blocks, job, (count + BLOCK - 1) // BLOCK, work, NULL)


cdef HashTable table_of(values, columns):
    cdef HashTable table = HashTable(len(values), INT64_MAX)
    cdef Labels labels
    table.sources.append(read_labels(&labels, values))
    for row, column in enumerate(columns):
        table.add(key_at(&labels, labels.form, row), column)
    return table


cdef HashTable table_for(keys, values):
    if type(values) is Text:
        form = "bytes" if values.is_bytes else "text"
    else:
        form = values.dtype.kind if values.ndim == 1 else (values.dtype, values.shape[1])
    if form not in keys.tables:
        keys.tables[form] = make_table(keys, form)
    return keys.tables[form]


@outside_compiler  # since the shortcut comes here too
def make_table(keys, form):
    if type(form) is tuple:
        rows, columns = keys.of_dtype(*form)
        return table_of(rows, columns.tolist())
    found = keys.of_form(form)
    listed = found if form in ("bytes", "S") else [as_stored(key, form == "U") for key in found]
    text = Text(offsets_from_counts(list(map(len, listed))), [np.frombuffer(b"".join(listed), np.uint8)], True)
    return table_of(text, found.values())


cdef bytes as_stored(str key, bint is_wide):
    return key.encode("utf-32", "surrogatepass")[4:] if is_wide else key.encode("utf-8", "surrogatepass")


@cython.boundscheck(True)  # only then does Cython read a list safely with no GIL
cdef int look_up_objects(dict known, values, cnp.ndarray columns, bint learns) except -1:
    """A column often repeats a few objects, so the last one met at each address needs no second look."""
    cdef Py_ssize_t row, at, kept = 8
    while kept < RECENT and 16 * kept < columns.shape[0]:
        kept *= 2
    cdef list recent = [recent_nothing] * kept, listed = values if type(values) is list else None
    cdef PyObject** recent_items = PySequence_Fast_ITEMS(recent)  # no other thread can see this list
    cdef cnp.ndarray array = None if type(values) is list else values
    cdef int32_t recent_columns[RECENT]
    cdef int32_t* column
    cdef PyObject* item
    cdef PyObject* found
    cdef bint is_narrow = columns.descr.itemsize == 1
    for row in range(columns.shape[0]):
        if listed is None:
            memcpy(&item, array.data + row * array.strides[0], sizeof(PyObject*))
        elif row < len(listed):
            reference = listed[row]  # another thread may replace it
            item = <PyObject*>reference
        else:
            raise RuntimeError("the list of labels changed its size while it was read")
        at = stirred(stirred(<uintptr_t>item)) & (kept - 1)
        column = &recent_columns[at]
        if recent_items[at] != item:
            recent[at] = label = None if item == NULL else <object>item
            try:
                found = PyDict_GetItemWithError(known, label)
            except TypeError:  # the caller names what cannot be hashed or compared
                found = NULL
            if learns and found == NULL:
                found = PyDict_SetDefault(known, label, len(known))
            column[0] = UNKNOWN if found == NULL else <int32_t><object>found
        if is_narrow:
            (<int8_t*>columns.data)[row] = column[0]
        else:
            (<int32_t*>columns.data)[row] = column[0]
    return 0


cdef object recent_nothing = object()


cdef bint holds_objects(values) except -1:
    return type(values) is list or (type(values) is not Text and values.dtype.kind == "O")


def look_up(keys, values):
    """The flat columns of `Text`, of objects, of NumPy's text, or of the rows of a 2-D array of numbers."""
    cdef Job job
    cdef cnp.npy_intp count = len(values)
    cdef bint zeroed
    cdef cnp.ndarray columns = memory.new_array(1, &count, keys.dtype, &zeroed)
    if holds_objects(values):
        look_up_objects(keys.of_objects, values, columns, False)
        return columns
    cdef bint is_padded = type(values) is not Text and values.ndim == 1
    if is_padded and 0 < values.itemsize <= SHORT and count > 64 * len(keys.columns):
        # The CPU cannot foresee where a string ends. Many short ones pay for a table that includes the padding.
        values = values[:, np.newaxis]  # a row of a 2-D array is a FIXED label
    cdef HashTable table = table_for(keys, values)
    _memory = read_labels(&job.labels, values)
    job.table, job.columns, job.column_width = table.table, columns.data, columns.descr.itemsize
    job.first, job.last = 0, count
    run_look_up(&job)
    return columns


cdef cnp.dtype CODE = np.dtype(np.int32)


cdef list add_missed(HashTable table, const Job* job, const uint8_t* nulls):
    """Add the labels that a round did not find, and give nulls their code. Return the new ones."""
    cdef int32_t* codes = <int32_t*>job.columns
    cdef Py_ssize_t row, count
    cdef int32_t signs = 0
    cdef list firsts = []
    cdef Key key
    for row in range(job.first, job.last):
        signs |= codes[row] & (-1 if nulls == NULL else nulls[row] - 1)
    if signs < 0:
        for row in range(job.first, job.last):
            if codes[row] < 0 and not (nulls != NULL and nulls[row]):
                key, count = key_at(&job.labels, job.labels.form, row), table.table.count
                # It may have been added a few rows ago, as is usual in a sorted column.
                codes[row] = column_of(table.table, key, table.table.words)
                if codes[row] < 0:
                    codes[row] = table.add(key, count)
                    firsts.append(row if job.labels.form >= FIXED else key.start[: key.size])
    if nulls != NULL:
        for row in range(job.first, job.last):
            codes[row] |= -nulls[row]
    return firsts


cdef list learn(HashTable table, values, cnp.ndarray nulls, char* codes):
    """Look one part up in rounds, which grow. Return the new labels: for `Text` as bytes, and else as rows."""
    cdef Job job
    cdef list firsts = []
    is_fixed = type(values) is not Text and values.dtype.kind not in "SU"
    table.sources.append(read_labels(&job.labels, values[:, np.newaxis] if is_fixed else values))
    job.columns, job.column_width, job.last = codes, 4, 0
    while job.last < job.labels.count:
        job.table, job.first = table.table, job.last
        job.last = min(job.first + min(3 * job.first + BLOCK, ROUND), job.labels.count)
        run_look_up(&job)
        firsts += add_missed(table, &job, NULL if nulls is None else <uint8_t*>nulls.data)
    return firsts


def factorize(parts):
    cdef cnp.npy_intp count = sum([len(part.values) for part in parts]), done = 0
    cdef bint zeroed
    cdef cnp.ndarray codes = memory.new_array(1, &count, CODE, &zeroed)
    cdef dict known = {}
    cdef list distinct = []
    first = parts[0].values
    if holds_objects(first):
        look_up_objects(known, first, codes, True)
        return codes, object_array(known)
    cdef HashTable table = HashTable(31, count)
    for values, nulls in parts:
        found = learn(table, values, None if nulls is None else cnp.PyArray_GETCONTIGUOUS(nulls), codes.data + 4 * done)
        distinct += found if type(values) is Text else [values[np.array(found, np.intp)]]
        done += len(values)
    if type(first) is not Text:
        return codes, np.concatenate(distinct, dtype=first.dtype)
    if not first.is_bytes:
        distinct = [(<bytes>word).decode("utf-8", "surrogateescape") for word in distinct]
    return codes, object_array(distinct)


include "split.pxi"
