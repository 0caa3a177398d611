# Rewriting the words of texts, and leaving all that lies between them as it is.
#
# Needs: common/platform.pxi, text/scan.pxi
# Provides: nothing


cdef str replace_spans(
    str text,
    const int64_t* starts,  # IN  [n_words]  in order
    const int64_t* ends,  # IN  [n_words]
    int64_t n_words,
    respell,
    dict replacements,  # IN/OUT  what `respell` has answered so far
):
    """Return one text with its words replaced."""
    cdef list parts = []
    cdef int64_t copied = 0  # the characters before this place are in `parts`
    cdef int64_t i
    for i in range(n_words):
        word = text[starts[i]:ends[i]]
        replacement = replacements.get(word)
        if replacement is None:
            replacement = respell(word)
            replacements[word] = replacement
        parts.append(text[copied:starts[i]])
        parts.append(replacement)
        copied = ends[i]
    parts.append(text[copied:])
    return "".join(parts)


def replace_words(strings, respell, int n_threads):
    """List the texts with each word, as it is written, replaced by `respell(word)`.

    `respell` is called once for each distinct word, on the calling thread.
    """
    cdef ScanOptions options = ScanOptions(
        lowercase=False, marks=False, want_starts=True, want_ends=True
    )
    cdef Scanner scanner = Scanner()
    scanner.find_tokens(strings, options, n_threads)
    cdef const int64_t* bounds = scanner.job.bounds
    cdef dict replacements = {}
    cdef list replaced = []
    cdef int64_t number
    for number in range(scanner.texts.n_texts):
        replaced.append(
            replace_spans(
                <str>scanner.texts.strings[number],
                scanner.job.output.start_places + bounds[number],
                scanner.job.output.end_places + bounds[number],
                bounds[number + 1] - bounds[number],
                respell,
                replacements,
            )
        )
        PyErr_CheckSignals()
    return replaced
