# Splitting text into tags, which stay text in one buffer.

cdef struct Pieces:
    char* text
    int64_t* ends
    int64_t nbytes
    int64_t count


cdef inline const char* find_separator(const char* start, const char* end, Key separator) noexcept nogil:
    """The first one between `start` and `end`, or else `end`."""
    cdef const char* found
    while end - start >= separator.size:
        found = <const char*>memchr(start, separator.start[0], end - start - separator.size + 1)
        if found == NULL:
            break
        if separator.size == 1 or not memcmp(found, separator.start, separator.size):
            return found
        start = found + 1
    return end


cdef Pieces measure_rows(const Labels* rows, const uint8_t* nulls, char first_byte) noexcept nogil:
    """The most bytes and pieces that the rows can give, for a separator that starts with this byte."""
    cdef Pieces most = Pieces(NULL, NULL, 0, 0)
    cdef Py_ssize_t row
    cdef int64_t at
    cdef Key key
    for row in range(rows.count):
        key = key_at(rows, rows.form, row)
        if 0 < key.size <= key.readable and not (nulls != NULL and nulls[row]):
            most.nbytes, most.count = most.nbytes + key.size, most.count + 1
            for at in range(key.size):
                most.count += key.start[at] == first_byte
    return most


cdef bint split_rows(
    const Labels* rows, const uint8_t* nulls, Key separator, Pieces most, Pieces* pieces, int64_t[::1] counts
) noexcept nogil:
    """Return False if a string lies outside its buffers, or has changed since the rows were measured."""
    cdef Py_ssize_t row
    cdef Key key
    cdef int64_t size, done
    for row in range(rows.count):
        if nulls != NULL and nulls[row]:
            continue
        key, done = key_at(rows, rows.form, row), 0
        if not 0 <= key.size <= min(key.readable, most.nbytes - pieces.nbytes):
            return False
        while done < key.size:
            size = find_separator(key.start + done, key.start + key.size, separator) - (key.start + done)
            if size:
                if pieces.count == most.count:
                    return False
                memcpy(pieces.text + pieces.nbytes, key.start + done, size)
                pieces.nbytes += size
                pieces.ends[pieces.count] = pieces.nbytes
                pieces.count += 1
                counts[row] += 1
            done += size + separator.size
    return True


def split(text, cnp.ndarray nulls, bytes separator):
    cdef Labels rows
    cdef Key wanted = Key(separator, len(separator), len(separator))
    cdef Pieces most, pieces
    cdef bint is_whole
    _memory = read_labels(&rows, text)
    nulls = None if nulls is None else cnp.PyArray_GETCONTIGUOUS(nulls)
    cdef const uint8_t* is_null = NULL if nulls is None else <uint8_t*>nulls.data
    with nogil:
        most = measure_rows(&rows, is_null, wanted.start[0])

    cdef cnp.ndarray joined = np.empty(most.nbytes, np.uint8), offsets = np.zeros(most.count + 1, np.int64)
    counts = np.zeros(rows.count, np.int64)
    cdef int64_t[::1] each_count = counts
    pieces = Pieces(joined.data, <int64_t*>offsets.data + 1, 0, 0)
    with nogil:
        is_whole = split_rows(&rows, is_null, wanted, most, &pieces, each_count)
    if not is_whole:
        raise malformed_text_error()
    return Text(offsets[: pieces.count + 1], [joined[: pieces.nbytes]], False), counts
