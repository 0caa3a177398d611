"""A result as a page, or as a folder of files."""

from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from crosspart._utils.types import PathLike
from crosspart.io.writing import Writer, csv_file, replace_files, text_file, to_json
from crosspart.report.pages import Page, render

if TYPE_CHECKING:
    from crosspart.authorship import Comparison, Evaluation, Verdict
    from crosspart.themes import Themes

Result: TypeAlias = "Themes | Verdict | list[Verdict] | Evaluation | Comparison"


def _page(result: Result) -> Page:
    # Imported here, so that a report of themes does not wait for the authorship package.
    from crosspart.themes import Themes

    if isinstance(result, Themes):
        from crosspart.report.themes import themes_page

        return themes_page(result)

    from crosspart.authorship import Comparison, Evaluation, Verdict
    from crosspart.report.authorship import evaluation_page, verdicts_page
    from crosspart.report.comparison import comparison_page

    if isinstance(result, Comparison):
        return comparison_page(result)
    if isinstance(result, Evaluation):
        return evaluation_page(result)
    if isinstance(result, Verdict):
        return verdicts_page([result])
    if isinstance(result, list) and result and all(isinstance(one, Verdict) for one in result):
        return verdicts_page(result)
    raise TypeError(
        f"a report needs themes, verdicts, an evaluation or a comparison, "
        f"not {type(result).__name__}"
    )


def to_html(result: Result) -> str:
    """Make the report of a result, as one page that needs no other file.

    Parameters
    ----------
    result : Themes, Verdict, list of Verdict, Evaluation or Comparison
        What `find_themes`, `Attributor.attribute`, `evaluate` or `compare` returned.

    Returns
    -------
    str
        The HTML. Every word from the texts is escaped.

    Examples
    --------
    >>> from crosspart import find_themes
    >>> from crosspart.datasets import make_corpus
    >>> from crosspart.report import to_html
    >>> "3 themes across 3 sources" in to_html(find_themes(make_corpus(random_state=0), 3))
    True
    """
    return render(_page(result), command=None)


def write_report(result: Result, path: PathLike) -> None:
    """Write the report of a result to one HTML file.

    Parameters
    ----------
    result : Themes, Verdict, list of Verdict, Evaluation or Comparison
        What `find_themes`, `Attributor.attribute`, `evaluate` or `compare` returned.
    path : str or path-like
        An existing file is replaced only when the new one is complete.

    Examples
    --------
    >>> from crosspart import find_themes
    >>> from crosspart.datasets import make_corpus
    >>> from crosspart.report import write_report
    >>> write_report(find_themes(make_corpus(random_state=0), 3), "themes.html")
    """
    replace_files({path: text_file(to_html(result))})


def write_files(result: Result, folder: PathLike, *, command: str | None = None) -> Path:
    """Write the report of a result, and the same result as JSON and CSV, as ``-o`` does.

    Parameters
    ----------
    result : Themes, Verdict, list of Verdict, Evaluation or Comparison
        What `find_themes`, `Attributor.attribute`, `evaluate` or `compare` returned.
    folder : str or path-like
        It is made if need be. Earlier files are replaced only once all the new ones are complete.
    command : str or None, default=None
        A command line, which the report shows as the way to repeat the run.

    Returns
    -------
    pathlib.Path
        The path of the report.

    Examples
    --------
    >>> from crosspart import find_themes
    >>> from crosspart.datasets import make_corpus
    >>> from crosspart.report import write_files
    >>> report = write_files(find_themes(make_corpus(random_state=0), 3), "out")
    >>> sorted(path.name for path in report.parent.iterdir())
    ['members.csv', 'report.html', 'themes.csv', 'themes.json']
    """
    page, folder = _page(result), Path(folder)
    files: dict[PathLike, Writer] = {}
    for name, (header, rows) in page.tables.items():
        files[folder / f"{name}.csv"] = csv_file(header, rows)
    files[folder / f"{page.name}.json"] = text_file(to_json(page.data))
    files[folder / "report.html"] = text_file(render(page, command))
    replace_files(files)
    return folder / "report.html"
