# A hash table that gives each distinct UTF-8 string a small integer, its id.
#
# Strings are read eight bytes at a time. So every string that is passed in must be
# followed by KEY_SLACK readable bytes, whose values do not matter; the strings that
# `string_of` returns are. No string may hold a zero byte. The code assumes a
# little-endian processor.
#
# Needs: common/platform.pxi, text/growth.pxi
# Provides: ID_BITS, MAX_STRINGS, KEY_BYTES, KEY_SLACK, Interner, grow_interner,
#     free_interner, check_interner, first_bytes, string_of, is_short_ascii, decode,
#     find_id, intern_string

from libc.string cimport strlen

cdef enum:
    ID_BITS = 26  # what is left of an int32 token by its sign and its five flags
    MAX_STRINGS = 1 << ID_BITS

    KEY_BYTES = 16
    LONGEST_SHORT_STRING = KEY_BYTES - 1  # in bytes; a zero must follow it in its key
    KEY_SLACK = KEY_BYTES  # a whole key is loaded even for an empty string
    TAG_SHIFT = 56  # to the last byte of a key
    LONG_STRING_TAG = 0xFF
    LENGTH_BYTES = 4  # of the uint32 before each string of the pool

    # With four slots for each key, most searches end at the first slot that they try.
    SLOTS_PER_KEY_BITS = 2
    LEAST_CAPACITY_BITS = 6  # small, because a table is made even for a few words


cdef struct Key:
    # A short string is held in the key itself, padded with zeros. Most words are
    # short, so comparing two integers finds them. A long string is held in the pool.
    uint64_t head  # the first 8 bytes
    uint64_t tail  # the next 8; or LONG_STRING_TAG above an offset into the pool


cdef struct Interner:
    # Open addressing with linear probing. A struct of zeros may be freed, but needs
    # `grow_interner` before any other use.
    Key* keys  # [capacity + 1]  by id; the extra one is the slack of the last
    int64_t size  # the number of strings
    int64_t capacity  # a power of two
    uint32_t* slots  # [capacity << SLOTS_PER_KEY_BITS]  an id plus 1, or 0 if empty
    int hash_shift  # a hash, shifted right by this, is the first slot to try
    uint8_t* pool  # [pool_capacity]  the long strings, each after its length
    int64_t pool_size  # bytes in use
    int64_t pool_capacity  # bytes allocated
    bint failed  # memory or ids ran out, so the ids handed out mean nothing


cdef inline uint64_t first_bytes(
    const uint8_t* data,  # IN  [8]
    int64_t length,
) noexcept nogil:
    """Load 8 bytes, with zeros for those past `length`, which may even be negative."""
    cdef uint64_t loaded
    memcpy(&loaded, data, 8)
    # C leaves a shift by all 64 bits undefined, so the mask moves in two halves.
    cdef int half_shift = <int>clamp(length, 0, 8) * 4
    return loaded & ~(0xFFFF_FFFF_FFFF_FFFFULL << half_shift << half_shift)


cdef inline Key key_of(
    const uint8_t* data,  # IN  [length + KEY_SLACK]
    int64_t length,
) noexcept nogil:
    """Return the first 16 bytes, which for a short string are its whole key."""
    return Key(head=first_bytes(data, length), tail=first_bytes(data + 8, length - 8))


cdef inline bint is_long(Key key) noexcept nogil:
    """Whether the string is in the pool. The last byte of a short string's key is 0."""
    return (key.tail >> TAG_SHIFT) != 0


cdef inline uint64_t pool_offset(Key key) noexcept nogil:
    """Return where a long string's length is stored in the pool."""
    return key.tail & ((1ULL << TAG_SHIFT) - 1)


cdef inline uint64_t hash_pair(uint64_t first, uint64_t second) noexcept nogil:
    """Hash two integers. Only the high bits of the result are well mixed.

    Multiplying by a large odd number carries every bit upwards. Folding the high half
    down between two such steps lets the high bits of the input spread too.
    """
    cdef uint64_t x = first * 0x9E3779B97F4A7C15ULL + second * 0xD6E8FEB86659FD93ULL
    return (x ^ (x >> 32)) * 0xBF58476D1CE4E5B9ULL


cdef inline uint64_t hash_long_string(
    const uint8_t* data,  # IN  [length + KEY_SLACK]
    int64_t length,
) noexcept nogil:
    """Hash every byte of a string, eight at a time."""
    cdef Key start = key_of(data, length)
    cdef uint64_t value = hash_pair(start.head, start.tail)
    cdef int64_t i
    for i in range(KEY_BYTES, length, 8):
        value = hash_pair(value, first_bytes(data + i, length - i))
    return value


cdef inline uint64_t slot_mask(
    const Interner* table,  # IN
) noexcept nogil:
    """Return the mask that takes the slot after the last back to the first."""
    return (table.capacity << SLOTS_PER_KEY_BITS) - 1


cdef inline const uint8_t* string_of(
    const Interner* table,  # IN
    int64_t id,
    int64_t* length,  # OUT  in bytes
) noexcept nogil:
    """Return the bytes of a string. They may move when a string is added."""
    cdef const Key* key = table.keys + id
    cdef const uint8_t* record
    cdef uint32_t stored_length
    if is_long(key[0]):
        record = table.pool + pool_offset(key[0])
        memcpy(&stored_length, record, LENGTH_BYTES)
        length[0] = stored_length
        return record + LENGTH_BYTES
    length[0] = strlen(<const char*>key)
    return <const uint8_t*>key


cdef inline bint is_short_ascii(
    const Interner* table,  # IN
    int64_t id,
) noexcept nogil:
    """Whether no byte of the key has its high bit set, as LONG_STRING_TAG also has."""
    return not (table.keys[id].head | table.keys[id].tail) & 0x8080_8080_8080_8080ULL


cdef str decode(
    const Interner* table,  # IN
    int64_t id,
):
    """Return a string as a Python object."""
    cdef int64_t length
    cdef const char* data = <const char*>string_of(table, id, &length)
    return data[:length].decode("utf-8")


cdef void fill_slots(
    Interner* table,  # IN/OUT  its keys are read, and its slots written
) noexcept nogil:
    """Enter every key in a new array of slots."""
    cdef uint64_t mask = slot_mask(table)
    cdef uint64_t slot
    cdef int64_t id, length
    cdef const uint8_t* data
    cdef Key key
    memset(table.slots, 0, (mask + 1) * sizeof(uint32_t))
    for id in range(table.size):
        key = table.keys[id]
        if is_long(key):
            data = string_of(table, id, &length)
            slot = hash_long_string(data, length) >> table.hash_shift
        else:
            slot = hash_pair(key.head, key.tail) >> table.hash_shift
        while table.slots[slot]:
            slot = (slot + 1) & mask
        table.slots[slot] = <uint32_t>(id + 1)


cdef bint grow_interner(
    Interner* table,  # IN/OUT
    int64_t n_strings,  # at least as many as it holds
) noexcept nogil:
    """Make room for this many strings in all; or set `failed` and return False."""
    cdef int capacity_bits = LEAST_CAPACITY_BITS
    while (1LL << capacity_bits) < n_strings:
        capacity_bits += 1
    cdef int slot_bits = capacity_bits + SLOTS_PER_KEY_BITS
    cdef int64_t capacity = 1LL << capacity_bits
    cdef Key* keys = <Key*>aligned_new((capacity + 1) * sizeof(Key))
    cdef uint32_t* slots = <uint32_t*>aligned_new((1LL << slot_bits) * sizeof(uint32_t))
    if keys == NULL or slots == NULL or n_strings > MAX_STRINGS:
        aligned_delete(keys)
        aligned_delete(slots)
        table.failed = True
        return False
    if table.size:
        memcpy(keys, table.keys, table.size * sizeof(Key))
    aligned_delete(table.keys)
    aligned_delete(table.slots)
    table.keys = keys
    table.slots = slots
    table.capacity = capacity
    table.hash_shift = 64 - slot_bits
    fill_slots(table)
    return True


cdef void free_interner(
    Interner* table,  # IN/OUT
) noexcept nogil:
    """Free the table's arrays. It is safe to do so twice."""
    aligned_delete(table.keys)
    aligned_delete(table.slots)
    free(table.pool)
    memset(table, 0, sizeof(Interner))


cdef int check_interner(
    const Interner* table,  # IN
) except -1:
    """Raise the error that a kernel could only note in `failed`."""
    if table.failed and table.size >= MAX_STRINGS:
        raise ValueError(
            "the texts have more distinct terms than the limit of "
            f"{<int>MAX_STRINGS:,}"
        )
    if table.failed:
        raise MemoryError("not enough memory for the distinct terms of these texts")
    return 0


cdef uint32_t* find_long_slot(
    const Interner* table,  # IN
    const uint8_t* data,  # IN  [length + KEY_SLACK]
    int64_t length,
) noexcept nogil:
    """Do the work of `find_slot` for a string that does not fit in a key."""
    cdef uint64_t head = first_bytes(data, length)
    cdef uint64_t mask = slot_mask(table)
    cdef uint64_t slot = hash_long_string(data, length) >> table.hash_shift
    cdef int64_t id, other_length
    cdef const uint8_t* other
    while table.slots[slot]:
        id = table.slots[slot] - 1
        if table.keys[id].head == head:
            other = string_of(table, id, &other_length)
            if other_length == length and memcmp(other, data, length) == 0:
                break
        slot = (slot + 1) & mask
    return table.slots + slot


cdef inline uint32_t* find_slot(
    const Interner* table,  # IN
    const uint8_t* data,  # IN  [length + KEY_SLACK]
    int64_t length,
) noexcept nogil:
    """Return the slot that holds the string, or the empty one where it would go."""
    if length > LONGEST_SHORT_STRING:
        return find_long_slot(table, data, length)
    cdef Key wanted = key_of(data, length)
    cdef uint64_t mask = slot_mask(table)
    cdef uint64_t slot = hash_pair(wanted.head, wanted.tail) >> table.hash_shift
    cdef const Key* key
    while table.slots[slot]:
        key = table.keys + table.slots[slot] - 1
        # Both halves are compared with a single branch.
        if ((key.head ^ wanted.head) | (key.tail ^ wanted.tail)) == 0:
            break
        slot = (slot + 1) & mask
    return table.slots + slot


cdef inline int32_t find_id(
    const Interner* table,  # IN
    const uint8_t* data,  # IN  [length + KEY_SLACK]
    int64_t length,
) noexcept nogil:
    """Return the string's id, or -1. Several threads may search a table at once."""
    return <int32_t>find_slot(table, data, length)[0] - 1


cdef bint add_to_pool(
    Interner* table,  # IN/OUT
    const uint8_t* data,  # IN  [length]
    int64_t length,
) noexcept nogil:
    """Append a long string to the pool; or set `failed` and return False."""
    cdef uint32_t stored_length = <uint32_t>length
    cdef int64_t new_size = table.pool_size + LENGTH_BYTES + length
    if not reserve(<void**>&table.pool, &table.pool_capacity, new_size + KEY_SLACK, 1):
        table.failed = True
        return False
    memcpy(table.pool + table.pool_size, &stored_length, LENGTH_BYTES)
    memcpy(table.pool + table.pool_size + LENGTH_BYTES, data, length)
    table.pool_size = new_size
    return True


cdef int32_t insert_string(
    Interner* table,  # IN/OUT
    const uint8_t* data,  # IN  [length + KEY_SLACK]
    int64_t length,
    uint32_t* slot,  # OUT  the empty slot that `find_slot` gave
) noexcept nogil:
    """Add a string that the table lacks, and return its id; or 0 on failure."""
    cdef Key key = key_of(data, length)
    if table.size == table.capacity:
        if not grow_interner(table, 2 * table.capacity):
            return 0
        slot = find_slot(table, data, length)
    if length > LONGEST_SHORT_STRING:
        key.tail = (<uint64_t>LONG_STRING_TAG << TAG_SHIFT) | table.pool_size
        if not add_to_pool(table, data, length):
            return 0
    cdef int32_t id = <int32_t>table.size
    table.keys[id] = key
    table.size += 1
    slot[0] = id + 1
    return id


cdef inline int32_t intern_string(
    Interner* table,  # IN/OUT
    const uint8_t* data,  # IN  [length + KEY_SLACK]
    int64_t length,
) noexcept nogil:
    """Return the string's id, which is the next unused one if the string is new.

    A failure only sets `failed`, so that hot loops need not test for it. Call
    `check_interner` before trusting the ids.
    """
    cdef uint32_t* slot = find_slot(table, data, length)
    if slot[0]:
        return <int32_t>(slot[0] - 1)
    return insert_string(table, data, length, slot)
