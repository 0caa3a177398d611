"""Attribute an Arabic file saved by an old Windows program: python attribute_cp1256.py KNOWN FILE

The same as: crosspart attribute KNOWN FILE --text-encoding cp1256
"""

import sys

from crosspart import Attributor, read_corpus
from crosspart.io import read_text

folder, path = sys.argv[1:]
attributor = Attributor().fit(read_corpus(folder))
print(attributor.attribute(read_text(path, encoding="cp1256"), path))
