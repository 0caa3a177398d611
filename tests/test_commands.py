import json
import subprocess
import sys
import time

import invented
import numpy as np
import pandas as pd
from scipy import io, sparse

from crosspart.datasets import make_documents
from crosspart.metrics import matched_accuracy

X, SUBSETS, THEMES = make_documents(150, 200, 3, length=400, random_state=0)


def save_matrix(path, X=X, subsets=SUBSETS):
    sparse.save_npz(path, X)
    with np.load(path) as arrays:
        parts = dict(arrays)
    np.savez(path, source=subsets, **parts)
    return path


def labels_of(result):
    return [one["labels"] for one in json.loads(result.stdout)["results"]]


def test_every_format_gives_the_same_clusters(run, tmp_path):
    np.savetxt(tmp_path / "labels.txt", SUBSETS, "%d")
    io.mmwrite(tmp_path / "m.mtx", X)
    np.savetxt(tmp_path / "bare.tsv", X.toarray(), "%d", "\t")
    pd.DataFrame(X.toarray()).assign(source=SUBSETS).to_csv(tmp_path / "m.csv")
    named = run(
        "cluster",
        save_matrix(tmp_path / "m.npz"),
        tmp_path / "m.csv",
        "--subsets",
        "source",
        "-k",
        3,
        "--json",
        "-o",
        tmp_path / "out",
    )
    listed = run(
        "cluster",
        tmp_path / "m.mtx",
        tmp_path / "bare.tsv",
        "--subsets",
        tmp_path / "labels.txt",
        "-k",
        3,
        "--json",
    )
    first, *rest = labels_of(named) + labels_of(listed)
    assert matched_accuracy(THEMES, first) > 0.97
    assert rest == [first] * 3
    assert [
        pd.read_csv(path).cluster.tolist() for path in (tmp_path / "out").glob("*.labels.csv")
    ] == [first] * 2


def test_a_saved_clustering_is_applied(run, tmp_path):
    matrix, model = save_matrix(tmp_path / "m.npz"), tmp_path / "model"
    fitted = run("cluster", matrix, "--subsets", "source", "-k", 3, "--json", "--save-model", model)
    assert labels_of(run("cluster", matrix, "--model", model, "--json")) == labels_of(fitted)
    assert "3 of 3" in run("cluster", matrix, "--model", model, "--subsets", "source").stdout
    run("attribute", "--model", model, __file__, fails="needs an Attributor")


def test_a_bad_matrix_does_not_cost_the_others(run, tmp_path):
    paths = [
        save_matrix(tmp_path / "a.npz"),
        save_matrix(tmp_path / "b.npz", -X),
        save_matrix(tmp_path / "c.npz"),
    ]
    result = run(
        "cluster",
        *paths,
        "--subsets",
        "source",
        "-k",
        3,
        "-o",
        tmp_path,
        fails="1 of 3 matrices failed",
    )
    assert "b.npz: Negative" in result.stderr
    assert sorted(path.name for path in tmp_path.glob("*.json")) == ["a.json", "c.json"]
    assert (
        "2 kept"
        in run("cluster", *paths[::2], "--subsets", "source", "-k", 3, "-o", tmp_path).stderr
    )
    assert (
        "kept"
        not in run("cluster", *paths[::2], "--subsets", "source", "-k", 2, "-o", tmp_path).stderr
    )


def test_a_killed_batch_resumes_to_the_same_results(run, tmp_path):
    paths = [
        save_matrix(tmp_path / f"{seed}.npz", *make_documents(300, 300, random_state=seed)[:2])
        for seed in range(60)
    ]
    arguments = ["cluster", *map(str, paths), "--subsets", "source", "-k", "5", "--json"]
    with subprocess.Popen(
        [sys.executable, "-m", "crosspart", *arguments, "-o", tmp_path / "out"],
        stdout=subprocess.DEVNULL,
    ) as process:
        while process.poll() is None and not (tmp_path / "out" / "2.json").exists():
            time.sleep(0.002)
        process.kill()
    resumed = run(*arguments, "-o", tmp_path / "out")
    assert "kept from an earlier run" in resumed.stderr
    assert labels_of(resumed) == labels_of(run(*arguments))


def test_mistakes_get_one_clear_line(run, tmp_path):
    matrix = save_matrix(tmp_path / "m.npz")
    run("cluster", matrix, fails="-k")
    run("cluster", matrix, "-k", 3, "--subsets", "batch", fails="it has: source")
    run("cluster", matrix, "-k", 3, "--method", "cp", fails="--subsets")
    run("cluster", tmp_path / "absent.npz", "-k", 3, fails="absent.npz: No such file")
    run("themes", tmp_path, fails="has no texts")
    run(
        "evaluate",
        invented.write_folders(tmp_path / "one", {"Ann": ["some words"]}),
        fails="at least two candidate authors",
    )


def test_themes(run, tmp_path):
    corpus, theme_of, _ = invented.themed_corpus()
    folder, term = invented.write_folders(tmp_path / "corpus", corpus), next(iter(theme_of))
    pd.Series(theme_of, name="cluster").rename_axis("term").to_csv(tmp_path / "expert.csv")
    options = ["--analogues", f"north:{term}", "--reference", tmp_path / "expert.csv"]
    result = json.loads(
        run(
            "themes",
            folder,
            "-k",
            4,
            "--json",
            "-o",
            tmp_path / "out",
            "--save-model",
            tmp_path / "m",
            *options,
        ).stdout
    )
    members = [
        (member["subset"], member["name"])
        for theme in result["themes"]
        for member in theme["members"]
    ]
    assert len(members) == len(set(members)) == len(pd.read_csv(tmp_path / "out" / "members.csv"))
    assert result["jaccard"]["4"] == 1
    assert (
        f"Counterparts of north:{term}" in run("themes", "--model", tmp_path / "m", *options).stdout
    )
    assert (
        len(json.loads(run("themes", folder, "--model", tmp_path / "m", "--json").stdout)["texts"])
        == 45
    )


def test_attribute_and_evaluate(run, tmp_path):
    writers = invented.Writers(letters=invented.ARABIC)
    known = invented.write_folders(
        tmp_path / "known",
        {name: [writers.write(a) for _ in range(3)] for a, name in enumerate(writers.names)},
    )
    queries = (
        invented.write_folders(tmp_path, {"queries": [writers.write(2), ""]}, "cp1256") / "queries"
    )
    run("attribute", known, queries, fails="--text-encoding")
    run(
        "attribute",
        known,
        queries / "00.txt",
        "--encoding",
        "cp1256",
        fails="--text-encoding to the TEXT files alone",
    )
    options = [queries, "--text-encoding", "cp1256", "--json"]
    result = run(
        "attribute", known, *options, "--save-model", tmp_path / "m", "-o", tmp_path / "out"
    )
    assert [(text["name"], text["author"]) for text in json.loads(result.stdout)["texts"]] == [
        ("00.txt", "author2"),
        ("01.txt", None),
    ]
    assert run("attribute", "--model", tmp_path / "m", *options).stdout == result.stdout
    result = json.loads(
        run("evaluate", known, "--json", "--chunk-words", 1000, "-o", tmp_path / "out").stdout
    )
    assert (result["accuracy"], result["authors"], np.sum(result["confusion"])) == (
        1,
        writers.names,
        36,
    )
    assert (
        "recognising works"
        in run(
            "evaluate", known, "--protocol", "shuffled", "--method", "poisson", "--chunk-words", 500
        ).stdout
    )


def test_info_and_demos(run):
    assert "instruction set" in run("info").stdout
    accuracy = json.loads(run("demo", "--synthetic", "--json").stdout)["accuracy"]
    assert accuracy["Cross-partition"] > 0.95 > 0.5 > accuracy["Plain IB"]
    result = json.loads(run("demo", "--json").stdout)
    assert len(result["subsets"]) == 4
    assert all(theme["members"] for theme in result["themes"])


def test_a_full_disk_leaves_the_earlier_results_whole(run, on_a_full_disk, tmp_path):
    arguments = [
        "cluster",
        save_matrix(tmp_path / "m.npz"),
        "--subsets",
        "source",
        "-o",
        tmp_path / "out",
        "-k",
    ]
    run(*arguments, 2)
    before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    assert "memberships.csv: File too large" in on_a_full_disk(5000, *arguments, 12)
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before
