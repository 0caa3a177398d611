# An Interner for Python: sorted, merged, searched and spelled out.

cdef inline uint64_t big_endian(uint64_t x) noexcept nogil:
    x = (x & 0x00FF00FF00FF00FFULL) << 8 | (x >> 8) & 0x00FF00FF00FF00FFULL
    x = (x & 0x0000FFFF0000FFFFULL) << 16 | (x >> 16) & 0x0000FFFF0000FFFFULL
    return x << 32 | x >> 32


cdef object alphabetical(const Interner* table):
    """The ids in order of code point: NumPy sorts by 8 bytes at a time, each round among the ties of the last."""
    cdef int64_t length, i, depth = 0
    cdef const uint8_t* data
    cdef const int64_t[::1] ids
    cdef uint64_t[::1] chunk
    order, places = np.arange(table.size), np.arange(table.size)
    groups = np.zeros(table.size, np.uint64)
    while len(places):
        ids = tied = order[places]
        chunk = chunks = np.empty(len(places), np.uint64)
        # Past the first round, a key is the number of its group of ties, and the next few bytes.
        step = 8 if depth == 0 else (64 - int(groups[len(places) - 1]).bit_length()) // 8
        for i in range(ids.shape[0]):
            data = string_of(table, ids[i], &length)
            chunk[i] = big_endian(word_at(data + min(depth, length), length - depth))
        if step < 8:
            chunks = chunks >> np.uint64(64 - 8 * step) | groups << np.uint64(8 * step)
        ranked = chunks.argsort()
        order[places], chunks = tied[ranked], chunks[ranked]
        starts = np.ones(len(places) + 1, bool)
        starts[1:len(places)] = chunks[1:] != chunks[:len(places) - 1]
        still_tied = ~(starts[:len(places)] & starts[1:])
        groups = np.cumsum(starts[:len(places)][still_tied], dtype=np.uint64)
        places, depth = places[still_tied], depth + step
    return order


cdef class Lexicon:
    """Distinct strings, numbered from 0."""

    cdef Interner table

    def __cinit__(self):
        if not rehash(&self.table, 0):
            raise MemoryError()

    def __init__(self, strings=()):
        for string in strings:
            self.add(string)

    def __dealloc__(self):
        free_interner(&self.table)

    def __len__(self):
        return self.table.size

    def __reduce__(self):
        return Lexicon, (self.strings(),)

    cdef int check(self) except -1:
        return check_interner(&self.table)

    cdef int32_t add(self, str string) except -1:
        cdef bytes data = string.replace("\0", " ").encode("utf-8", "replace") + b"\0" * KEY_SLACK
        cdef int32_t id = intern(&self.table, data, len(data) - KEY_SLACK)
        self.check()
        return id

    cdef object absorb(self, Interner* other):
        """Take over a thread's strings, and return the id here of each."""
        cdef int64_t id, length
        cdef const uint8_t* data
        if self.table.size == 0:
            self.table, other[0] = other[0], self.table
            return np.arange(0, self.table.size, 1, INT32)
        mapping = np.empty(other.size, INT32)
        cdef int32_t* ids = <int32_t*>data_of(mapping)
        with nogil:
            if self.table.capacity >= other.size or rehash(&self.table, other.size):
                for id in range(other.size):
                    data = string_of(other, id, &length)
                    ids[id] = intern(&self.table, data, length)
        self.check()
        return mapping

    cdef object look_up(self, const Interner* other):
        cdef int64_t id, length
        cdef const uint8_t* data
        mapping = np.empty(other.size, INT32)
        cdef int32_t* ids = <int32_t*>data_of(mapping)
        with nogil:
            for id in range(other.size):
                data = string_of(other, id, &length)
                ids[id] = <int32_t>slot_for(&self.table, data, length)[0] - 1
        return mapping

    def find(self, Lexicon other not None):
        """The id here of each of the other's strings, or -1."""
        return self.look_up(&other.table)

    cdef const int64_t[::1] checked(self, ids):
        cdef const int64_t[::1] chosen = np.ascontiguousarray(ids, INT64)
        cdef int64_t i
        for i in range(chosen.shape[0]):
            if not 0 <= chosen[i] < self.table.size:
                raise IndexError("no such string")
        return chosen

    def take(self, ids):
        """A lexicon of these strings, in this order."""
        cdef const int64_t[::1] chosen = self.checked(ids)
        cdef Lexicon part = Lexicon()
        cdef int64_t i, length
        cdef const uint8_t* data
        with nogil:
            if rehash(&part.table, chosen.shape[0]):
                for i in range(chosen.shape[0]):
                    data = string_of(&self.table, chosen[i], &length)
                    intern(&part.table, data, length)
        part.check()
        return part

    def strings(self, ids=None):
        cdef const int64_t[::1] chosen = self.checked(np.arange(self.table.size) if ids is None else ids)
        cdef int64_t i
        if chosen.shape[0] <= self.table.size:
            return [decode(&self.table, chosen[i]) for i in range(chosen.shape[0])]
        cdef list each = [decode(&self.table, i) for i in range(self.table.size)]
        return [each[chosen[i]] for i in range(chosen.shape[0])]

    def lengths(self):
        """Each string's length in characters."""
        cdef int64_t id, length, i
        cdef const uint8_t* data
        counts = np.zeros(self.table.size, np.int32)
        cdef int32_t[::1] count = counts
        for id in range(self.table.size):
            data = string_of(&self.table, id, &length)
            for i in range(length):
                count[id] += data[i] & 0xC0 != 0x80
        return counts

    def in_order(self):
        """The strings sorted, and the new id of each old one."""
        order = alphabetical(&self.table)
        rank = np.empty(len(order), np.int32)
        rank[order] = np.arange(len(order), dtype=np.int32)
        return self.take(order), rank


cdef int check_interner(const Interner* table) except -1:
    if table.failed and table.size >= MAX_STRINGS:
        raise ValueError(f"the texts have more distinct terms than the limit of {<int>MAX_STRINGS:,}")
    if table.failed:
        raise MemoryError("not enough memory for the distinct terms of these texts")
    return 0


cdef str decode(const Interner* table, int64_t id):
    cdef int64_t length
    cdef const char* data = <const char*>string_of(table, id, &length)
    return data[:length].decode("utf-8")


def number_strings(strings):
    """A sorted lexicon of these strings, and the id of each."""
    cdef Lexicon seen = Lexicon()
    ids = np.array([seen.add(string) for string in strings], np.int32)
    lexicon, rank = seen.in_order()
    return lexicon, rank[ids]
