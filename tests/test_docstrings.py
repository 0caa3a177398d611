"""Every public name explains itself, and its examples run."""

import dataclasses
import doctest
import inspect
import re
from importlib import import_module

import pytest

PACKAGES = "authorship cluster datasets io kernels metrics naive_bayes report report.plots storage"
PACKAGES += " text themes"
# These serve `save` and `load`, which users call instead.
FOR_STORAGE = {"to_saved", "from_saved", "to_fields", "from_fields"}


def exported():
    for package in PACKAGES.split():
        module = import_module(f"crosspart.{package}")
        for name in module.__all__:
            if callable(getattr(module, name)):
                yield f"{package}.{name}", getattr(module, name)


def members(name, owner):
    """The public methods and properties that crosspart defines for a class."""
    for member in dir(owner):
        home = next(base for base in owner.__mro__ if member in vars(base))
        ours = home.__module__.startswith("crosspart.") and not member.startswith("_")
        value = vars(home)[member]
        is_method = inspect.isfunction(value) or isinstance(value, classmethod | staticmethod)
        if ours and is_method and member not in FOR_STORAGE:
            yield f"{name}.{member}", getattr(owner, member)


NAMES = dict(exported())
METHODS = {
    member: value
    for name, owner in NAMES.items()
    if inspect.isclass(owner)
    for member, value in members(name, owner)
}


def section(value, title):
    found = re.search(
        rf"^{title}\n-+\n(.*?)(?=^\w[\w ]*\n-+$|\Z)", inspect.getdoc(value), re.M | re.S
    )
    return found[1] if found else ""


def listed(value, *titles):
    entries = "".join(section(value, title) for title in titles)
    heads = re.findall(r"^([\w*, ]+?)(?: :.*)?$", entries, re.M)
    return {name.strip("* ") for head in heads if head[0] != " " for name in head.split(",")}


def parameters(value):
    try:
        return set(inspect.signature(value).parameters) - {"self"}
    except ValueError:  # a compiled function
        return set()


@pytest.mark.parametrize("name", NAMES | METHODS)
def test_parameters_and_results_are_listed(name):
    value = (NAMES | METHODS)[name]
    assert inspect.getdoc(value)
    is_record = dataclasses.is_dataclass(value) or hasattr(value, "_fields")
    titles = ["Parameters", "Attributes"] if is_record else ["Parameters"]
    assert {one for one in parameters(value) if one[0] != "_"} <= listed(value, *titles)
    if not inspect.isclass(value):
        assert listed(value, "Parameters") <= parameters(value)
        if getattr(value, "__annotations__", {}).get("return", None) is not None:
            assert section(value, "Returns") or section(value, "Yields")


@pytest.mark.parametrize("name", [name for name, value in NAMES.items() if hasattr(value, "fit")])
def test_estimators_list_what_they_learn(name):
    estimator = NAMES[name]
    ours = [base for base in estimator.__mro__ if base.__module__.startswith("crosspart.")]
    declared = {one for base in ours for one in [*vars(base), *inspect.get_annotations(base)]}
    learnt = {one for one in declared if one.endswith("_") and not one.startswith("_")}
    assert learnt <= listed(estimator, "Attributes")
    assert "__doc__" in vars(estimator)  # written in the class, where an editor looks


@pytest.mark.parametrize("name", NAMES | METHODS)
def test_examples_run(name, tmp_path, monkeypatch):
    if name.startswith("report.plots") or "annotate_anndata" in name:
        pytest.importorskip("matplotlib" if "plots" in name else "anndata")
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.chdir(tmp_path)
    docstring = inspect.getdoc((NAMES | METHODS)[name])
    example = doctest.DocTestParser().get_doctest(docstring, {}, name, None, 0)
    assert example.examples or name in METHODS
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS)
    assert runner.run(example).failed == 0
