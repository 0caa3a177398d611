"""The text kernels: strings to integer tokens, and tokens to counts.

`crosspart.text` is the front for those that are of general use. The kernels trust
their callers for the ids in an array of tokens: any table that goes by id must have an
item for each.

The included files share one namespace, and each comes after those that it needs. A
function that Python calls stands at the end of its kernel's file.
"""

from cpython.exc cimport PyErr_CheckSignals

import unicodedata

import numpy as np

include "_native/common/platform.pxi"
include "_native/common/arrays.pxi"

# Numbering distinct strings.
include "_native/text/growth.pxi"
include "_native/text/unicode.pxi"
include "_native/text/interner.pxi"
include "_native/text/sorting.pxi"
include "_native/text/lexicon.pxi"
include "_native/text/merging.pxi"

# From texts to tokens.
include "_native/text/strings.pxi"
include "_native/text/normal_form.pxi"
include "_native/text/characters.pxi"
include "_native/text/tokens.pxi"
include "_native/text/sentences.pxi"
include "_native/text/words.pxi"
include "_native/text/pieces.pxi"
include "_native/text/contextual_words.pxi"
include "_native/text/scan.pxi"
include "_native/text/replacing.pxi"
include "_native/text/rewriting.pxi"

# Counting words and n-grams.
include "_native/text/counting.pxi"
include "_native/text/word_counts.pxi"
include "_native/text/ngrams.pxi"
include "_native/text/word_ngrams.pxi"
include "_native/text/character_ngrams.pxi"

# For themes.
include "_native/features/usage.pxi"
include "_native/features/phrases.pxi"
include "_native/features/terms.pxi"
include "_native/features/windows.pxi"
include "_native/features/analogues.pxi"

# For authorship.
include "_native/features/affixes.pxi"
include "_native/features/style.pxi"
include "_native/features/profiles.pxi"
include "_native/features/evidence.pxi"
include "_native/features/shingles.pxi"
include "_native/text/roots.pxi"

# For reading tables.
include "_native/text/numbers.pxi"
