"""The rules of docs/architecture.md, checked on the installed source."""

import ast
import subprocess
import sys
from collections import Counter
from pathlib import Path

import invented
import numpy as np
import pytest

import crosspart
from crosspart.datasets import make_authors, make_corpus, make_documents

LAYERS = [
    {"_core", "_core_avx2", "_scan", "__version__"},
    {"_utils"},
    {"kernels"},
    {"cluster", "naive_bayes", "text", "io", "metrics", "datasets"},
    {"themes", "authorship"},
    {"storage", "report"},
    {"cli"},
    {"__init__", "__main__"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}
NAMED_TUPLE_METHODS = {"_asdict", "_replace", "_fields", "_make"}

ROOT = Path(crosspart.__file__).parent
MODULES = {
    path.relative_to(ROOT).as_posix(): ast.parse(path.read_text("utf-8"))
    for path in sorted(ROOT.rglob("*.py"))
}


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def imported_from_crosspart(tree):
    """Each import as the parts of its dotted name, after "crosspart"."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, "a relative import would escape these checks"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        else:
            continue
        yield from (name.split(".")[1:] for name in names if name.startswith("crosspart."))


@pytest.mark.parametrize("module", MODULES)
def test_layers_import_only_downward(module):
    own = module.split("/")[0].removesuffix(".py")
    for package, *_ in imported_from_crosspart(MODULES[module]):
        assert package == own or LEVEL[package] < LEVEL[own], f"{module} imports {package}"


@pytest.mark.parametrize("module", MODULES)
def test_no_module_reaches_into_anothers_private_names(module):
    tree = MODULES[module]
    for _, *inner in imported_from_crosspart(tree):
        assert not any(map(is_private, inner)), f"{module} imports {inner}"

    nodes = list(ast.walk(tree))
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    own = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    own |= {
        node.attr for node in attributes if ast.unparse(node.value) in ("self", "cls", "super()")
    }
    used = {node.attr for node in attributes if is_private(node.attr)}
    assert used <= own | NAMED_TUPLE_METHODS


def test_each_public_name_has_one_class():
    packages = [getattr(crosspart, name) for name in dir(crosspart) if name in LEVEL]
    public = {name for package in packages for name in getattr(package, "__all__", ())}
    classes = Counter(
        node.name
        for tree in MODULES.values()
        for node in ast.walk(tree)
        if isinstance(node, ast.ClassDef)
    )
    assert {"CrossPartition", "MixedNB", "Attributor"} <= public & classes.keys()
    assert [name for name in public if classes[name] > 1] == []


def test_a_star_import_brings_no_submodule():
    assert "CrossPartition" in crosspart.__all__
    assert not LEVEL.keys() & set(crosspart.__all__)


def test_the_commands_never_import_scikit_learn(tmp_path):
    X, subsets, _ = make_documents(60, 50, 2, random_state=0)
    np.savez(tmp_path / "m.npz", X=X.toarray(), source=subsets)
    invented.write_folders(tmp_path / "corpus", make_corpus(random_state=0))
    invented.write_folders(tmp_path / "known", make_authors(random_state=0))
    commands = [
        "info",
        "demo --synthetic",
        "cluster m.npz --subsets source -k 2 --save-model clusters -o out",
        "cluster m.npz --model clusters",
        "themes corpus --save-model themes -o out",
        "themes corpus --model themes",
        "attribute known known/Ann --save-model authors -o out",
        "attribute known known/Ann --method simple --save-model paper",
        "attribute --model authors known/Bob",
        "attribute --model paper known/Bob",
        "evaluate known --chunk-words 500 -o out",
    ]
    code = f"""
import sys
from crosspart.cli import main
for command in {commands}:
    main(command.split(), standalone_mode=False)
    assert "sklearn" not in sys.modules, command
"""
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stderr
    loaded = [crosspart.load(tmp_path / name) for name in ("clusters", "themes", "authors")]
    assert [type(model) for model in loaded] == [
        crosspart.CrossPartition,
        crosspart.themes.Themes,
        crosspart.Attributor,
    ]
