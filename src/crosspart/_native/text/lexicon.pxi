# Lexicon: an interner as a Python object.
#
# Needs: common/platform.pxi, common/arrays.pxi, text/unicode.pxi, text/interner.pxi,
#     text/sorting.pxi
# Provides: Lexicon


cdef class Lexicon:
    """Distinct strings, numbered from 0 in the order given. A number is an *id*.

    No Python method changes a lexicon, so threads may share one.
    """

    cdef Interner table

    def __cinit__(self):
        if not grow_interner(&self.table, 0):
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

    cdef int32_t add(self, str string) except -1:
        """Return the string's id, which is new if the string is."""
        # An interner takes only valid UTF-8 without zero bytes.
        cdef bytes encoded = string.replace("\0", " ").encode("utf-8", "replace")
        cdef bytes padded = encoded + b"\0" * KEY_SLACK
        cdef int32_t id = intern_string(&self.table, padded, len(encoded))
        check_interner(&self.table)
        return id

    cdef object find_all(
        self,
        const Interner* other,  # IN
    ):
        """Return the id here of each of the other table's strings, or -1."""
        found = np.empty(other.size, INT32)
        cdef int32_t* ids = <int32_t*>data_of(found)
        cdef int64_t other_id, length
        cdef const uint8_t* data
        with nogil:
            for other_id in range(other.size):
                data = string_of(other, other_id, &length)
                ids[other_id] = find_id(&self.table, data, length)
        return found

    cdef const int64_t[::1] checked_ids(self, ids):
        """View some ids, making sure that each has a string."""
        cdef const int64_t[::1] chosen = np.ascontiguousarray(ids, INT64)
        cdef int64_t i
        for i in range(chosen.shape[0]):
            if not 0 <= chosen[i] < self.table.size:
                raise IndexError("no such string")
        return chosen

    def find(self, Lexicon other not None):
        """Return the id here of each of the other lexicon's strings, or -1."""
        return self.find_all(&other.table)

    def take(self, ids):
        """Return a lexicon of the strings with these ids, in this order."""
        cdef const int64_t[::1] chosen = self.checked_ids(ids)
        cdef Lexicon part = Lexicon()
        cdef int64_t i, length
        cdef const uint8_t* data
        with nogil:
            if grow_interner(&part.table, chosen.shape[0]):
                for i in range(chosen.shape[0]):
                    data = string_of(&self.table, chosen[i], &length)
                    intern_string(&part.table, data, length)
        check_interner(&part.table)
        return part

    def strings(self, ids=None):
        """List the strings with these ids, which may repeat; by default, all."""
        if ids is None:
            return self.all_strings()
        cdef const int64_t[::1] chosen = self.checked_ids(ids)
        cdef int64_t i
        if chosen.shape[0] <= self.table.size:
            return [decode(&self.table, chosen[i]) for i in range(chosen.shape[0])]
        # Some ids must repeat, so it is quicker to decode each string once.
        cdef list decoded = self.all_strings()
        return [decoded[chosen[i]] for i in range(chosen.shape[0])]

    cdef list all_strings(self):
        cdef int64_t id
        return [decode(&self.table, id) for id in range(self.table.size)]

    def lengths(self):
        """Return each string's length in characters."""
        lengths = np.empty(self.table.size, INT32)
        cdef int32_t[::1] length_view = lengths
        cdef int64_t id, n_bytes
        cdef const uint8_t* data
        for id in range(self.table.size):
            data = string_of(&self.table, id, &n_bytes)
            length_view[id] = <int32_t>count_characters(data, n_bytes)
        return lengths

    def are_numbers(self):
        """Mark the strings that are nothing but the digits 0 to 9."""
        marks = np.empty(self.table.size, np.uint8)
        cdef uint8_t[::1] mark_view = marks
        cdef int64_t id, n_bytes, n_digits
        cdef const uint8_t* data
        for id in range(self.table.size):
            data = string_of(&self.table, id, &n_bytes)
            n_digits = 0
            while n_digits < n_bytes and ord("0") <= data[n_digits] <= ord("9"):
                n_digits += 1
            mark_view[id] = n_digits == n_bytes
        return marks.view(bool)

    def in_order(self):
        """Return a lexicon in code-point order, and the new id of each old id."""
        order = sorted_ids(&self.table)
        new_id = np.empty(len(order), INT32)
        new_id[order] = np.arange(len(order), dtype=INT32)
        return self.take(order), new_id


def number_strings(strings):
    """Return a sorted lexicon of these strings, which may repeat, and each one's id."""
    cdef Lexicon seen = Lexicon()
    ids = np.array([seen.add(string) for string in strings], INT32)
    lexicon, new_id = seen.in_order()
    return lexicon, new_id[ids]
