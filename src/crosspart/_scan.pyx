"""The text scanner: strings to integer tokens, and tokens to counts. Call it through `crosspart.text`."""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, pow, sqrtf
from libc.string cimport strlen

import unicodedata

import numpy as np

include "_native/platform.pxi"
include "_native/arrays.pxi"
include "_native/interner.pxi"
include "_native/lexicon.pxi"
include "_native/characters.pxi"
include "_native/tokens.pxi"
include "_native/counting.pxi"
include "_native/ngrams.pxi"
include "_native/contexts.pxi"
include "_native/analogues.pxi"
include "_native/style.pxi"
include "_native/numbers.pxi"
