# Python's strings, read in place and without the GIL.
#
# A string holds one code point in every 1, 2 or 4 bytes, as its highest one requires.
# Hot loops take a `Character` pointer, so that they are compiled once for each width.
# A *place* in a text is a character's index, as in Python.
#
# Needs: common/platform.pxi
# Provides: Character, Text, view_text, code_at, Texts

cdef extern from "Python.h":
    int PyUnicode_KIND(object string)
    void* PyUnicode_DATA(object string)
    Py_ssize_t PyUnicode_GetLength(object string) except -1
    int PyUnicode_READY(object string) except -1

ctypedef fused Character:
    uint8_t
    uint16_t
    uint32_t


cdef struct Text:
    const void* data  # [length + 1]  the code points, and then a zero
    int64_t length  # in characters
    int width  # bytes for each character


cdef inline Text view_text(str string) except *:
    """View a string, which the caller must keep alive."""
    PyUnicode_READY(string)
    return Text(
        data=PyUnicode_DATA(string),
        length=PyUnicode_GetLength(string),
        width=PyUnicode_KIND(string),
    )


cdef inline uint32_t code_at(
    const Text* text,  # IN
    int64_t place,
) noexcept nogil:
    """Return one code point. It tests the width each time, so is not for hot loops."""
    if text.width == 1:
        return (<const uint8_t*>text.data)[place]
    if text.width == 2:
        return (<const uint16_t*>text.data)[place]
    return (<const uint32_t*>text.data)[place]


cdef class Texts:
    """Keeps some strings alive while the kernels read them."""

    cdef tuple strings  # a copy of the caller's list, which another thread could change
    cdef Text* views  # [n_texts]
    cdef int64_t n_texts
    cdef int64_t n_characters  # in all the texts

    def __cinit__(self, strings):
        cdef int64_t number
        self.strings = tuple(strings)
        self.n_texts = len(self.strings)
        self.views = <Text*>aligned_new(self.n_texts * sizeof(Text))
        if self.views == NULL:
            raise MemoryError()
        for number in range(self.n_texts):
            string = self.strings[number]
            if not isinstance(string, str):
                raise ValueError(f"text {number} is {string!r:.40}, not a string")
            self.views[number] = view_text(<str>string)
            self.n_characters += self.views[number].length

    def __dealloc__(self):
        aligned_delete(self.views)
