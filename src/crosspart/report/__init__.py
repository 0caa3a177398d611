"""Self-contained HTML reports, with their CSV and JSON. Plots are in `crosspart.report.plots`."""

from pathlib import Path
from typing import Any

from crosspart.io.files import PathLike, to_json, write_csv, write_text
from crosspart.report.pages import Page, render

__all__ = ["to_html", "write_files", "write_report"]


def _page(result: Any) -> Page:
    from crosspart.themes import Themes

    if isinstance(result, Themes):
        from crosspart.report.themes import themes_page

        return themes_page(result)
    from crosspart.authorship import Evaluation, Verdict
    from crosspart.report.authorship import evaluation_page, verdicts_page

    if isinstance(result, Evaluation):
        return evaluation_page(result)
    verdicts = [result] if isinstance(result, Verdict) else result
    if isinstance(verdicts, list) and verdicts and all(isinstance(verdict, Verdict) for verdict in verdicts):
        return verdicts_page(verdicts)
    raise TypeError(f"a report needs themes, verdicts or an evaluation, not {type(result).__name__}")


def to_html(result: Any) -> str:
    """The report for what `find_themes`, `Attributor.attribute` or `evaluate` returned."""
    return render(_page(result), None)


def write_report(result: Any, path: PathLike) -> None:
    write_text(path, to_html(result))


def write_files(result: Any, folder: PathLike, *, command: str | None = None) -> Path:
    """Write report.html, and the same result as JSON and CSV. `command` is shown as the way to repeat the run."""
    page, folder = _page(result), Path(folder)
    html = render(page, command)
    write_text(folder / f"{page.name}.json", to_json(page.data))
    for name, (header, rows) in page.tables.items():
        write_csv(folder / f"{name}.csv", header, rows)
    write_text(folder / "report.html", html)
    return folder / "report.html"
