"""Looking labels up: in a hash table of bytes on the pool, or for Python's objects in a dict."""

import os

cimport numpy as cnp
from cpython.dict cimport PyDict_GetItemWithError
from cpython.object cimport PyObject
from libc.stdint cimport int8_t, int32_t, int64_t, uint64_t, uintptr_t
from libc.string cimport memcmp, memcpy

from hotgather._ext cimport memory, pool
from hotgather._ext.intrinsics cimport hg_unlikely
from hotgather._ext.scratch cimport Scratch

import numpy as np

from hotgather._rules.labels.forms import Text

cnp.import_array()

cdef enum:
    UNKNOWN = -1
    BLOCK = 256  # labels in a unit of work
    LABEL_WORK = 200  # the cost of one, in the pool's bytes
    VIEW = 16  # the bytes of an Arrow view
    INLINE = 12  # and of the longest string that it holds itself
    RECENT = 1024

cdef enum Form:
    OFFSETS_32, OFFSETS_64, VIEWS, FIXED, PADDED

cdef struct Key:
    # The first and the last eight bytes. With the size, they are all of a key of up to 16.
    uint64_t head
    uint64_t tail
    int64_t size  # -1 in an empty slot

cdef struct Slot:
    Key key
    int32_t column
    int32_t number  # among the keys

cdef struct Table:
    Slot* slots
    uint64_t mask
    int shift
    const char* text  # the keys, end to end
    const int64_t* starts

cdef struct Job:
    Table table
    Form form
    Py_ssize_t count
    const char* places
    Py_ssize_t step
    Py_ssize_t width  # of a fixed or padded label
    Py_ssize_t unit  # the bytes of one zero of its padding
    const uint64_t* buffers  # an address and a size for each
    Py_ssize_t buffer_count
    char* columns
    int column_width

cdef uint64_t SCATTER = 0x9E3779B97F4A7C15, SEED = int.from_bytes(os.urandom(8))
cdef uint64_t MASKS[9]  # that keep the first bytes of a word
MASKS[:] = np.tril(np.full((9, 8), 255, np.uint8), -1).view(np.uint64).ravel().tolist()


cdef inline uint64_t word_at(const char* start) noexcept nogil:
    cdef uint64_t word
    memcpy(&word, start, 8)
    return word


cdef inline Key key_of(const char* start, int64_t size, int64_t readable) noexcept nogil:
    """`readable` bytes may be read from `start`. Reading past a short key spares a branch on its size."""
    cdef uint64_t whole = 0, mask = MASKS[min(size, 8)]
    if hg_unlikely(readable < 8):
        memcpy(&whole, start, size & 7)
        return Key(whole, whole, size)
    return Key(word_at(start) & mask, word_at(start + max(size - 8, 0)) & mask, size)


cdef inline uint64_t stirred(uint64_t hash) noexcept nogil:
    hash *= SCATTER
    return hash ^ hash >> 32


cdef inline Slot* slot_for(Table table, const char* start, Key key) noexcept nogil:
    """The slot that has this key, or else the empty one where it belongs. Every byte counts in the hash."""
    cdef uint64_t hash = stirred(key.head ^ SEED) + key.size
    cdef int64_t at = 8
    cdef Slot* slot
    while at < key.size - 8:
        hash = stirred(hash ^ word_at(start + at))
        at += 8
    hash = stirred(hash ^ key.tail) * SCATTER >> table.shift
    while True:
        slot = &table.slots[hash]
        if ((slot.key.head ^ key.head) | (slot.key.tail ^ key.tail) | (slot.key.size ^ key.size)) == 0:
            if key.size <= 16 or memcmp(table.text + table.starts[slot.number] + 8, start + 8, key.size - 16) == 0:
                return slot
        elif slot.key.size < 0:
            return slot
        hash = (hash + 1) & table.mask


cdef class HashTable:
    cdef Table table
    cdef tuple arrays  # that own its memory

    def __cinit__(self, bytes text, sizes, columns):
        cdef const int64_t[::1] starts = np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])
        cdef const int32_t[::1] numbers = np.asarray(columns, np.int32)
        cdef Py_ssize_t number, count = len(numbers)
        # A collision is a mispredicted branch, so a table that fits the cache anyway is left nearly empty.
        cdef int bits = max((<object>count).bit_length() + 1, min((<object>count).bit_length() + 5, 12))
        cdef cnp.ndarray slots = np.full((1 << bits, sizeof(Slot) // 8), -1, np.int64)
        cdef const char* start
        cdef Key key
        self.arrays = slots, text, starts
        self.table = Table(<Slot*>slots.data, (<uint64_t>1 << bits) - 1, 64 - bits, text, &starts[0])
        for number in range(count):
            start = self.table.text + starts[number]
            key = key_of(start, starts[number + 1] - starts[number], starts[count] - starts[number])
            slot_for(self.table, start, key)[0] = Slot(key, numbers[number], number)


cdef inline int32_t column_at(const Job* job, Table table, Form form, Py_ssize_t row) noexcept nogil:
    """Bounds are checked, so buffers that are broken or changing give an unknown label and no stray read."""
    cdef const char* start = job.places + row * job.step
    cdef int64_t first, size = job.width, readable
    cdef int32_t view[4]
    cdef uint64_t source
    if form == FIXED or form == PADDED:
        readable = size if job.step != size else (job.count - row) * size
        while form == PADDED and size >= 8 and word_at(start + size - 8) == 0:
            size -= 8
        while form == PADDED and size and start[size - 1] == 0:
            size -= 1
        size += -size & (job.unit - 1)
    else:
        source = 0
        if form == VIEWS:
            memcpy(view, start, VIEW)
            size, source, first = view[0], view[2], view[3]
        elif form == OFFSETS_32:
            memcpy(view, start, 8)
            first, size = view[0], <int64_t>view[1] - view[0]
        else:
            first = word_at(start)
            size = word_at(start + 8) - first
        if form == VIEWS and 0 <= size <= INLINE:
            start, readable = start + 4, INLINE
        elif source < <uint64_t>job.buffer_count and first >= 0:
            start, readable = <char*>(job.buffers[2 * source] + first), <int64_t>job.buffers[2 * source + 1] - first
        else:
            return UNKNOWN
        if not 0 <= size <= readable:
            return UNKNOWN
    return slot_for(table, start, key_of(start, size, readable)).column


cdef inline void look_up_as(const Job* given, Form form, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    cdef Job job = given[0]
    cdef Py_ssize_t row
    cdef int32_t column
    for row in range(first, last):
        column = column_at(&job, job.table, form, row)
        if job.column_width == 1:
            (<int8_t*>job.columns)[row] = column
        else:
            (<int32_t*>job.columns)[row] = column


cdef bint look_up_blocks(void* context, Py_ssize_t first, Py_ssize_t last, Scratch* _scratch) noexcept nogil:
    cdef const Job* job = <Job*>context
    first, last = first * BLOCK, min(last * BLOCK, job.count)
    if job.form == OFFSETS_32:
        look_up_as(job, OFFSETS_32, first, last)
    elif job.form == OFFSETS_64:
        look_up_as(job, OFFSETS_64, first, last)
    elif job.form == VIEWS:
        look_up_as(job, VIEWS, first, last)
    elif job.form == FIXED:
        look_up_as(job, FIXED, first, last)
    else:
        look_up_as(job, PADDED, first, last)
    return True


cdef HashTable table_for(keys, values):
    if type(values) is Text:
        form = "bytes" if values.is_bytes else "text"
    else:
        form = values.dtype.kind if values.ndim == 1 else (values.dtype, values.shape[1])
    if form not in keys.tables:
        if type(form) is tuple:
            rows, columns = keys.of_dtype(*form)
            keys.tables[form] = HashTable(rows.tobytes(), np.full(len(rows), rows.shape[1] * rows.itemsize), columns)
        else:
            found = keys.of_bytes if form == "bytes" else keys.of_text if form == "text" else keys.of_numpy_text(form)
            listed = found if form in ("bytes", "S") else [as_stored(key, form == "U") for key in found]
            keys.tables[form] = HashTable(b"".join(listed), list(map(len, listed)), list(found.values()))
    return keys.tables[form]


cdef bytes as_stored(str key, bint is_wide):
    return key.encode("utf-32", "surrogatepass")[4:] if is_wide else key.encode("utf-8", "surrogatepass")


cdef int look_up_objects(dict known, values, cnp.ndarray columns) except -1:
    """A column often repeats a few objects, so the last one met at each address needs no second look."""
    cdef list recent = [recent_nothing] * RECENT, listed = values if type(values) is list else None
    cdef cnp.ndarray array = None if type(values) is list else values
    cdef int32_t recent_columns[RECENT]
    cdef Py_ssize_t row, at
    cdef PyObject* item
    cdef PyObject* found
    cdef bint is_narrow = columns.descr.itemsize == 1
    for row in range(columns.shape[0]):
        if listed is None:
            memcpy(&item, array.data + row * array.strides[0], sizeof(PyObject*))
        elif row < len(listed):
            item = <PyObject*>listed[row]
        else:
            raise RuntimeError("the list of labels changed its size while it was read")
        at = (<uintptr_t>item * SCATTER >> 40) % RECENT
        if <PyObject*>recent[at] != item:
            recent[at] = label = None if item == NULL else <object>item
            try:
                found = PyDict_GetItemWithError(known, label)
            except TypeError:  # the caller names what cannot be hashed or compared
                found = NULL
            recent_columns[at] = UNKNOWN if found == NULL else <int32_t><object>found
        if is_narrow:
            (<int8_t*>columns.data)[row] = recent_columns[at]
        else:
            (<int32_t*>columns.data)[row] = recent_columns[at]
    return 0


cdef object recent_nothing = object()


def look_up(keys, values):
    """The flat columns of `Text`, of objects, of NumPy's text, or of the rows of a 2-D array of numbers."""
    cdef Job job
    cdef cnp.npy_intp count = len(values)
    cdef bint zeroed
    cdef cnp.ndarray places, buffers, columns = memory.new_array(1, &count, keys.dtype, &zeroed)
    if type(values) is list or (type(values) is not Text and values.dtype.kind == "O"):
        look_up_objects(keys.of_objects, values, columns)
        return columns
    cdef HashTable table = table_for(keys, values)
    if type(values) is Text:
        places = np.ascontiguousarray(values.places)
        buffers = np.array([(buffer.ctypes.data, buffer.size) for buffer in values.buffers], np.uint64)
        job.form = VIEWS if places.ndim == 2 else OFFSETS_32 if places.itemsize == 4 else OFFSETS_64
        job.buffers, job.buffer_count, job.width = <uint64_t*>buffers.data, len(buffers), 0
    elif values.ndim == 1:
        places, job.form, job.width = values, PADDED, values.itemsize
    else:
        places = values if values.shape[1] == 1 or values.strides[1] == values.itemsize else values.copy()
        job.form, job.width = FIXED, values.shape[1] * values.itemsize
    job.unit = 4 if places.descr.kind == c"U" else 1
    job.table, job.count, job.places, job.step = table.table, count, places.data, places.strides[0]
    job.columns, job.column_width = columns.data, columns.descr.itemsize
    pool.run(look_up_blocks, &job, (count + BLOCK - 1) // BLOCK, <double>count * (LABEL_WORK + job.width), NULL)
    return columns
