"""Cluster cells across conditions and put the labels back.

    python label_cells.py FILE.h5ad OBS_COLUMN K

The same as: crosspart cluster FILE.h5ad --subsets OBS_COLUMN -k K --annotate crosspart
"""

import sys

from crosspart import CrossPartition
from crosspart.io import annotate_anndata, read_matrix

path, column, k = sys.argv[1:]
cells = read_matrix(path, column)
print(*cells.notes, sep="\n")
model = CrossPartition(int(k), random_state=0).fit(cells.X, subsets=cells.subsets)
annotate_anndata(path, "crosspart", model.labels_, model.membership_)
print("Cells in each cluster, by", *model.subsets_)
print(model.subset_table_.astype(int))
