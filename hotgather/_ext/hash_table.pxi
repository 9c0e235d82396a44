# A hash table from strings of bytes to columns.
#
# A slot holds all of a short key, in as many words as the table's longest needs. Such a key is first sought in its home
# slot and the one beside it, by a hash that is cheap but weak. If other keys have both, it goes on from a strong hash.

cdef enum:
    UNKNOWN = -1
    BROKEN = -3  # for a key that lies outside its buffers
    WORDS = 4  # the most that a slot holds
    SHORT = 8 * WORDS
    LONG = SHORT + 1  # the size in the slot of any longer key
    EMPTY = -1
    NEIGHBOURS = 2

cdef struct Key:
    const char* start
    int64_t size
    int64_t readable  # from `start`. Reading past a short key avoids a branch on its size.

cdef struct Slot:
    int32_t column
    int32_t size
    uint64_t words[WORDS]  # for a long key: its hash, its size, and its address in memory that the table keeps

cdef struct Slots:
    char* slots
    int words
    int shift
    Py_ssize_t count

cdef uint64_t FACTORS[WORDS + 1]  # random, so that no set of keys collides in every process
FACTORS[:] = (np.frombuffer(os.urandom(8 * WORDS + 8), np.uint64) | 1).tolist()
cdef uint64_t MASKS[SHORT + 1][WORDS]  # that keep the bytes of a key of each size
MASKS[:] = np.tril(np.full((SHORT + 1, SHORT), 255, np.uint8), -1).view(np.uint64).tolist()


cdef inline uint64_t word_at(const char* start) noexcept nogil:
    cdef uint64_t word
    memcpy(&word, start, 8)
    return word


cdef inline uint64_t stirred(uint64_t hash) noexcept nogil:
    hash *= FACTORS[WORDS]
    return hash ^ hash >> 32


cdef inline uint64_t mixed_in(uint64_t hash, uint64_t word) noexcept nogil:
    """One stir passes a change of the top bit on whatever the factor, so the next word could undo it. Two do not."""
    return stirred(hash ^ stirred(word))


cdef inline int words_for(int64_t size) noexcept nogil:
    return 1 if size <= 8 else 2 if size <= 16 else WORDS


cdef inline Slot* slot_at(Slots table, uint64_t number, int words) noexcept nogil:
    return <Slot*>(table.slots + number * 8 * (1 + words))


cdef inline void read_short(Slot* probe, const char* start, int64_t size, int words) noexcept nogil:
    cdef int at
    probe.size = size
    for at in range(words):
        probe.words[at] = word_at(start + 8 * at) & MASKS[size][at]


cdef inline uint64_t home_of(Slots table, const Slot* probe, int words) noexcept nogil:
    cdef uint64_t hash = 0
    cdef int at
    for at in range(words):
        hash += probe.words[at] * FACTORS[at]
    return hash >> table.shift


cdef inline bint same_words(const Slot* slot, const Slot* probe, int words) noexcept nogil:
    cdef uint64_t differences = <uint32_t>(slot.size ^ probe.size)
    cdef int at
    for at in range(words):
        differences |= slot.words[at] ^ probe.words[at]
    return differences == 0


cdef inline void read_key(Slot* probe, Key key) noexcept nogil:
    """Every byte of a long key counts in its hash."""
    cdef char padded[SHORT]
    cdef uint64_t even = key.size, odd = 0
    cdef int64_t at = 0
    if key.size > SHORT:
        while at < key.size - 16:
            even, odd = mixed_in(even, word_at(key.start + at)), mixed_in(odd, word_at(key.start + at + 8))
            at += 16
        even = mixed_in(mixed_in(even, word_at(key.start + key.size - 16)), odd)
        probe.size, probe.words[0] = LONG, mixed_in(even, word_at(key.start + key.size - 8))
        probe.words[1], probe.words[2], probe.words[3] = key.size, <uintptr_t>key.start, 0
    elif key.readable >= SHORT:
        read_short(probe, key.start, key.size, WORDS)
    else:
        memset(padded, 0, SHORT)
        read_short(probe, <char*>memcpy(padded, key.start, key.size), key.size, WORDS)


cdef inline Slot* slot_for(Slots table, const Slot* probe, int words) noexcept nogil:
    """The slot that has this key, or else the empty one where it belongs. The key must fit the table's words."""
    cdef uint64_t hash = probe.words[0]
    cdef Slot* slot
    cdef int at
    if probe.size != LONG:
        for at in range(NEIGHBOURS):
            slot = slot_at(table, home_of(table, probe, words) ^ at, words)
            if slot.size == EMPTY or same_words(slot, probe, words):
                return slot
        hash = probe.size
        for at in range(words):
            hash = mixed_in(hash, probe.words[at])
    hash *= FACTORS[0]
    while True:
        slot = slot_at(table, hash >> table.shift, words)
        if slot.size == EMPTY or (same_text(slot, probe) if probe.size == LONG else same_words(slot, probe, words)):
            return slot
        hash += <uint64_t>1 << table.shift


cdef inline bint same_text(const Slot* slot, const Slot* probe) noexcept nogil:
    return same_words(slot, probe, 2) and not memcmp(<char*>slot.words[2], <char*>probe.words[2], probe.words[1])


cdef int32_t search(Slots table, Key key) noexcept nogil:
    cdef Slot probe
    if not 0 <= key.size <= key.readable:
        return BROKEN
    if words_for(key.size) > table.words:
        return UNKNOWN
    read_key(&probe, key)
    if table.words == WORDS:
        return slot_for(table, &probe, WORDS).column
    return slot_for(table, &probe, 2).column if table.words == 2 else slot_for(table, &probe, 1).column


cdef inline int32_t column_of(Slots table, Key key, int words) noexcept nogil:
    """`search`, where the usual case takes no call. `words` are the table's."""
    cdef Slot probe
    cdef const Slot* home
    if not hg_unlikely((key.readable < 8 * words) | (<uint64_t>key.size > <uint64_t>8 * words)):
        read_short(&probe, key.start, key.size, words)
        home = slot_at(table, home_of(table, &probe, words), words)
        if not hg_unlikely(not same_words(home, &probe, words)):
            return home.column
        if home.size == EMPTY:
            return UNKNOWN
    return search(table, key)


cdef class HashTable:
    cdef Slots table
    cdef Py_ssize_t room
    cdef int most_bits  # that are worth their cost, for so many uses
    cdef cnp.ndarray slots
    cdef list sources  # what long keys point into

    def __cinit__(self, Py_ssize_t room, uses):
        self.sources, self.most_bits = [], uses.bit_length()
        self.rebuild(room, 1)

    cdef int rebuild(self, room, int words) except -1:
        # A collision is a mispredicted branch, so a table that fits the cache anyway is left nearly empty.
        cdef int least = room.bit_length() + 1
        cdef int bits = max(least, min(least + 1, 18), min(least + 5, 12, self.most_bits))
        cdef cnp.ndarray before = self.slots, slots = np.empty((1 << <object>bits, 1 + words), np.int64)
        cdef Slots old = self.table
        cdef Slot moved
        cdef Py_ssize_t number
        self.slots, self.room, self.table = slots, room, Slots(slots.data, words, 64 - bits, old.count)
        memset(slots.data, EMPTY, cnp.PyArray_NBYTES(slots))
        memset(&moved, 0, sizeof(Slot))
        if old.count:
            for number in range(before.shape[0]):
                memcpy(&moved, slot_at(old, number, old.words), 8 * (1 + old.words))
                if moved.size != EMPTY:
                    memcpy(slot_for(self.table, &moved, words), &moved, 8 * (1 + words))
        return 0

    cdef int32_t add(self, Key key, int32_t column) except? -1:
        """Return the key's column, which is this one if it is new."""
        cdef Slot probe
        if not 0 <= key.size <= key.readable:
            raise malformed_text_error()
        if self.table.count == self.room:
            self.rebuild(4 * self.room + 3, self.table.words)
        if words_for(key.size) > self.table.words:
            self.rebuild(self.room, words_for(key.size))
        read_key(&probe, key)
        cdef Slot* slot = slot_for(self.table, &probe, self.table.words)
        if slot.size == EMPTY:
            probe.column = column
            memcpy(slot, &probe, 8 * (1 + self.table.words))
            self.table.count += 1
        return slot.column
