"""AnnData files as scanpy leaves them."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from crosspart import CrossPartition
from crosspart.datasets import make_documents
from crosspart.io import read_matrix

anndata = pytest.importorskip("anndata")
X, SUBSETS, _ = make_documents(150, 200, 3, length=400, random_state=0)
COUNTS = sparse.csr_matrix(X, dtype=np.float32)
LOGGED = (COUNTS / 3).log1p()
SCALED = LOGGED.toarray() - 1
CLUSTER = ["cluster", "--subsets", "batch", "--json", "-k"]


def saved(folder, X=COUNTS, raw=None, **parts):
    cells = pd.DataFrame({"batch": SUBSETS.astype(str)}, index=[f"cell{n}" for n in range(150)])
    data = anndata.AnnData(X, obs=cells, **parts)
    if raw is not None:
        data.raw = anndata.AnnData(raw)
    data.write_h5ad(folder / "m.h5ad")
    return folder / "m.h5ad"


@pytest.mark.parametrize(
    ("parts", "scale"),
    [
        ({"layers": {"counts": 2 * COUNTS}}, 1),
        ({"X": LOGGED, "layers": {"spliced": 2 * COUNTS, "counts": COUNTS}}, 1),
        ({"X": SCALED[:, :50], "raw": COUNTS}, 1),
        ({"X": LOGGED, "uns": {"log1p": {}}}, 3),
        ({"X": SCALED[:, :50], "raw": LOGGED, "uns": {"log1p": {}}}, 3),
    ],
)
def test_the_counts_are_found(tmp_path, parts, scale):
    matrix = read_matrix(saved(tmp_path, **parts), "batch")
    assert_allclose(matrix.X.toarray() * scale, X.toarray(), rtol=1e-5)
    assert (len(matrix.features), bool(matrix.notes)) == (200, "X" in parts)


def test_a_named_layer_is_taken_as_it_is(tmp_path):
    path = saved(tmp_path, LOGGED, layers={"counts": COUNTS}, uns={"log1p": {}})
    assert (read_matrix(path, layer="X").X != LOGGED).nnz == 0
    with pytest.raises(ValueError, match="--layer from: X, other"):
        read_matrix(saved(tmp_path, SCALED, layers={"other": COUNTS}))


def test_annotating_replaces_only_an_earlier_clustering(run, tmp_path):
    path = saved(tmp_path, obsm={"X_pca": SCALED[:, :3]})
    run(*CLUSTER, 2, path, "--annotate", "theme")
    anndata.read_h5ad(path).write_h5ad(path)
    result = run(*CLUSTER, 3, path, "--annotate", "theme")
    for key in "batch", "X_pca":
        run(*CLUSTER, 3, path, "--annotate", key, fails="choose another key")
    written = anndata.read_h5ad(path)
    assert (
        written.obs["theme"].astype(int).tolist()
        == json.loads(result.stdout)["results"][0]["labels"]
    )
    assert list(written.obs) == ["batch", "theme"]
    assert (written.X != X).nnz == 0
    assert path.stat().st_size < 2**20


def test_a_full_disk_leaves_the_file_as_it_was(on_a_full_disk, tmp_path):
    path = saved(tmp_path)
    before = path.read_bytes()
    assert "File too large" in on_a_full_disk(
        len(before) + 2000, *CLUSTER, 3, path, "--annotate", "theme"
    )
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]


def test_what_cannot_be_read_says_why(tmp_path):
    with pytest.raises(TypeError, match="pass the counts"):
        CrossPartition(3).fit(anndata.AnnData(COUNTS), subsets=SUBSETS)
    with pytest.importorskip("h5py").File(tmp_path / "wide.h5ad", "w") as file:
        file.create_dataset("X", (4000, 2**26 + 1), "f4", chunks=(1, 2**20))
    with pytest.raises(ValueError, match="limits"):
        read_matrix(tmp_path / "wide.h5ad")
