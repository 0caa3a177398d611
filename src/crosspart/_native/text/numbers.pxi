# The body of a table of counts, where it is perfectly regular. Anything else is left
# to the general reader.
#
# Needs: common/platform.pxi, common/arrays.pxi, text/strings.pxi
# Provides: nothing

from cpython.conversion cimport PyOS_string_to_double
from libc.math cimport INFINITY

cdef enum:
    EXACT_DIGITS = 15     # so many fit a double, so one division rounds correctly
    LONGEST_NUMBER = 40


cdef struct Grid:
    uint32_t separator
    int64_t width
    const uint8_t* is_text
    bint fractions


cdef inline bint ends_cell(uint32_t code, const Grid* grid) noexcept nogil:
    return code == grid.separator or code == 10 or code == 13 or code == 0


cdef int64_t read_any_number(
    const Character* text, int64_t start, const Grid* grid, double* out
) except -2:
    """Read digits with a point or an exponent; return where they end, or -1."""
    cdef char[LONGEST_NUMBER + 1] spelled
    cdef char* end
    cdef int64_t length = 0, point = -1, digits = 0
    cdef double scale = 1
    cdef bint short = True
    cdef uint32_t code = text[start]
    if not (grid.fractions and 48 <= code <= 57):
        return -1
    while not ends_cell(code, grid):
        if length == LONGEST_NUMBER or code > 127:
            return -1
        if code == 46 and point < 0:
            point = length
        elif 48 <= code <= 57 and length <= EXACT_DIGITS:
            digits, scale = 10 * digits + code - 48, scale * 10 if point >= 0 else 1
        else:
            short = False
        spelled[length], length = <char>code, length + 1
        code = text[start + length]
    if short and point >= 0:
        out[0] = digits / scale
        return start + length
    spelled[length] = 0
    out[0] = PyOS_string_to_double(spelled, &end, NULL)
    return start + length if end == &spelled[length] and out[0] < INFINITY else -1


cdef int64_t read_words(
    str source, const Character* text, int64_t start, const Grid* grid, list cells
) except -2:
    """Add a cell that is bare, or quoted on one line; return where it ends, or -1."""
    cdef bint quoted = text[start] == 34
    cdef int64_t end = start + quoted
    while text[end] != 34 and not (
        ends_cell(text[end], grid) and not (quoted and text[end] == grid.separator)
    ):
        end += 1
    if quoted != (text[end] == 34) or text[start] == 32:
        return -1
    cells.append(source[start + quoted:end])
    return end + quoted


cdef object read_grid(
    str source,
    const Character* text,
    int64_t place,
    const Grid* grid,
    double* out,
    int64_t most_rows,
):
    cdef int64_t column, start, whole
    cdef list rows = [], cells
    while text[place] != 0 and not (text[place] == 10 or text[place] == 13):
        if len(rows) == most_rows:
            return None
        cells = []
        for column in range(grid.width):
            if grid.is_text[column]:
                place = read_words(source, text, place, grid, cells)
            else:
                start, whole = place, 0
                while <uint32_t>text[place] - 48 < 10 and place - start < EXACT_DIGITS:
                    whole, place = 10 * whole + text[place] - 48, place + 1
                out[0] = whole
                if place == start or not ends_cell(text[place], grid):
                    place = read_any_number(text, start, grid, out)
                out += 1
            if place < 0 or not ends_cell(text[place], grid) or (
                    (text[place] == grid.separator) != (column + 1 < grid.width)):
                return None
            place += column + 1 < grid.width
        place += text[place] == 13
        place += text[place] == 10
        rows.append(cells)
        PyErr_CheckSignals()
    return None if source[place:].strip() else rows


def read_regular_rows(
    str source, int64_t start, str separator, const uint8_t[::1] is_text not None
):
    """From `start` on, return each row's text cells and an array of all the numbers.

    Return None if the rows are not regular.
    """
    cdef Text text = view_text(source)  # it ends in a NUL, which ends every loop here
    cdef Grid grid = Grid(
        ord(separator), is_text.shape[0], &is_text[0], separator != ";"
    )
    cdef int64_t n_numbers = grid.width - np.count_nonzero(is_text)
    if not (0 <= start <= text.length and n_numbers and grid.separator):
        return None
    # Pages that are never reached cost nothing.
    cdef int64_t most_rows = (text.length - start + 1) // (grid.width + n_numbers)
    values = np.empty((most_rows + 1, n_numbers))
    cdef double* out = <double*>data_of(values)
    if text.width == 1:
        rows = read_grid(
            source, <const uint8_t*>text.data, start, &grid, out, most_rows
        )
    elif text.width == 2:
        rows = read_grid(
            source, <const uint16_t*>text.data, start, &grid, out, most_rows
        )
    else:
        rows = read_grid(
            source, <const uint32_t*>text.data, start, &grid, out, most_rows
        )
    if rows is None:
        return None
    values.resize((len(rows), n_numbers), refcheck=False)
    return rows, values
