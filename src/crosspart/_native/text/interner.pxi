# A table that gives each distinct UTF-8 string a small integer.

cdef enum:
    INLINE_BYTES = 15
    KEY_SLACK = 16        # readable bytes that must follow any key
    MAX_STRINGS = 1 << 26


cdef struct Key:
    # A short string itself, padded with zeros; or a long one's first 8 bytes, and its place in the pool
    # under a top byte of 0xFF, which UTF-8 never has. Little-endian.
    uint64_t head
    uint64_t tail


cdef struct Interner:
    Key* keys
    int64_t size
    int64_t capacity
    uint32_t* slots       # id + 1; four for each key of capacity
    int shift
    uint8_t* pool         # long strings, each after its uint32 length
    int64_t pool_size
    int64_t pool_capacity
    bint failed


cdef void free_interner(Interner* table) noexcept nogil:
    aligned_delete(table.keys)
    aligned_delete(table.slots)
    free(table.pool)
    memset(table, 0, sizeof(Interner))


cdef inline bint reserve(void** block, int64_t* capacity, int64_t needed, size_t size) noexcept nogil:
    """Grow a malloc'd array, keeping its contents."""
    if needed <= capacity[0]:
        return True
    cdef void* larger = realloc(block[0], 2 * needed * size)
    if larger != NULL:
        block[0], capacity[0] = larger, 2 * needed
    return larger != NULL


cdef inline uint64_t word_at(const uint8_t* data, int64_t length) noexcept nogil:
    """Up to 8 bytes, with zeros for those past `length`."""
    cdef uint64_t word
    cdef int half = <int>clamp(length, 0, 8) * 4
    memcpy(&word, data, 8)
    return word & ~(0xFFFFFFFFFFFFFFFFULL << half << half)


cdef inline uint64_t mix(uint64_t head, uint64_t tail) noexcept nogil:
    cdef uint64_t x = head * 0x9E3779B97F4A7C15ULL + tail * 0xD6E8FEB86659FD93ULL
    return (x ^ x >> 32) * 0xBF58476D1CE4E5B9ULL


cdef inline uint64_t hash_of(const uint8_t* data, int64_t length) noexcept nogil:
    cdef uint64_t value = mix(word_at(data, length), word_at(data + 8, length - 8))
    cdef int64_t i
    for i in range(16, length, 8):
        value = mix(value, word_at(data + i, length - i))
    return value


cdef inline const uint8_t* string_of(const Interner* table, int64_t id, int64_t* length) noexcept nogil:
    cdef const Key* key = table.keys + id
    cdef const uint8_t* data = <const uint8_t*>key
    cdef uint32_t stored
    if key.tail >> 56:
        data = table.pool + (key.tail << 8 >> 8)
        memcpy(&stored, data, 4)
        length[0] = stored
        return data + 4
    length[0] = strlen(<const char*>data)
    return data


cdef bint rehash(Interner* table, int64_t needed) noexcept nogil:
    cdef int bits = 6
    cdef int64_t id, length
    cdef const uint8_t* data
    cdef uint64_t slot
    while 1LL << bits < needed:
        bits += 1
    cdef Key* keys = <Key*>aligned_new(((1LL << bits) + 1) * sizeof(Key))
    cdef uint32_t* slots = <uint32_t*>aligned_new((4LL << bits) * sizeof(uint32_t))
    if keys == NULL or slots == NULL or needed > MAX_STRINGS:
        aligned_delete(keys)
        aligned_delete(slots)
        table.failed = True
        return False
    if table.size:
        memcpy(keys, table.keys, table.size * sizeof(Key))
    memset(slots, 0, (4LL << bits) * sizeof(uint32_t))
    aligned_delete(table.keys)
    aligned_delete(table.slots)
    table.keys, table.slots, table.capacity, table.shift = keys, slots, 1LL << bits, 62 - bits
    for id in range(table.size):
        if keys[id].tail >> 56:
            data = string_of(table, id, &length)
            slot = hash_of(data, length) >> table.shift
        else:
            slot = mix(keys[id].head, keys[id].tail) >> table.shift
        while slots[slot]:
            slot = (slot + 1) & (4 * table.capacity - 1)
        slots[slot] = <uint32_t>(id + 1)
    return True


cdef inline uint32_t* slot_for(const Interner* table, const uint8_t* data, int64_t length) noexcept nogil:
    """The slot that holds the string, or the empty one where it would go."""
    cdef uint64_t head = word_at(data, length), tail = word_at(data + 8, length - 8)
    cdef uint64_t slot, mask = 4 * table.capacity - 1
    cdef const Key* key
    cdef const uint8_t* other
    cdef int64_t other_length
    if length <= INLINE_BYTES:
        slot = mix(head, tail) >> table.shift
        while table.slots[slot]:
            key = table.keys + table.slots[slot] - 1
            if (key.head ^ head) | (key.tail ^ tail) == 0:
                break
            slot = (slot + 1) & mask
        return table.slots + slot
    slot = hash_of(data, length) >> table.shift
    while table.slots[slot]:
        if table.keys[table.slots[slot] - 1].head == head:
            other = string_of(table, table.slots[slot] - 1, &other_length)
            if other_length == length and memcmp(other, data, length) == 0:
                break
        slot = (slot + 1) & mask
    return table.slots + slot


cdef int32_t insert(Interner* table, const uint8_t* data, int64_t length, uint32_t* slot) noexcept nogil:
    cdef Key key = Key(word_at(data, length), word_at(data + 8, length - 8))
    cdef uint32_t stored = <uint32_t>length
    if table.size == table.capacity:
        if not rehash(table, 2 * table.capacity):
            return 0
        slot = slot_for(table, data, length)
    if length > INLINE_BYTES:
        if not reserve(<void**>&table.pool, &table.pool_capacity, table.pool_size + length + 4 + KEY_SLACK, 1):
            table.failed = True
            return 0
        key.tail = 0xFFULL << 56 | table.pool_size
        memcpy(table.pool + table.pool_size, &stored, 4)
        memcpy(table.pool + table.pool_size + 4, data, length)
        table.pool_size += length + 4
    table.keys[table.size] = key
    table.size += 1
    slot[0] = <uint32_t>table.size
    return <int32_t>(table.size - 1)


cdef inline int32_t intern(Interner* table, const uint8_t* data, int64_t length) noexcept nogil:
    """The string's id, new if need be. When memory runs out, `failed` is set and the ids mean nothing."""
    cdef uint32_t* slot = slot_for(table, data, length)
    return <int32_t>(slot[0] - 1) if slot[0] else insert(table, data, length, slot)
