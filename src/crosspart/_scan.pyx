"""The text scanner: strings to integer tokens, and tokens to counts. Call it through `crosspart.text`."""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, pow, sqrtf
from libc.string cimport strlen

import unicodedata

import numpy as np

include "_native/common/platform.pxi"
include "_native/common/arrays.pxi"
include "_native/text/interner.pxi"
include "_native/text/lexicon.pxi"
include "_native/text/characters.pxi"
include "_native/text/tokens.pxi"
include "_native/text/counting.pxi"
include "_native/text/ngrams.pxi"
include "_native/features/contexts.pxi"
include "_native/features/analogues.pxi"
include "_native/features/style.pxi"
include "_native/text/numbers.pxi"
