"""Compare novelists' themes: python compare_novelists.py FOLDER OUT [NOVELIST ...]

FOLDER has a sub-folder of novels for each novelist.
"""

import sys

from crosspart import find_themes, read_corpus
from crosspart.report import write_files

folder, out, *chosen = sys.argv[1:]
corpus = read_corpus(folder)
themes = find_themes(corpus.only(chosen) if chosen else corpus, n_themes=6, names=False)
print(themes)
print("The report is", write_files(themes, out))
