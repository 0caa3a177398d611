"""Self-contained HTML reports, with their CSV and JSON. Plots are in `crosspart.report.plots`."""

from pathlib import Path
from typing import Any

from crosspart.io.files import PathLike
from crosspart.io.writing import Writer, csv_file, replace_files, text_file, to_json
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
    if (
        isinstance(verdicts, list)
        and verdicts
        and all(isinstance(verdict, Verdict) for verdict in verdicts)
    ):
        return verdicts_page(verdicts)
    raise TypeError(
        f"a report needs themes, verdicts or an evaluation, not {type(result).__name__}"
    )


def to_html(result: Any) -> str:
    """The report for what `find_themes`, `Attributor.attribute` or `evaluate` returned."""
    return render(_page(result), None)


def write_report(result: Any, path: PathLike) -> None:
    replace_files({path: text_file(to_html(result))})


def write_files(result: Any, folder: PathLike, *, command: str | None = None) -> Path:
    """Write report.html, and the same result as JSON and CSV. `command` is shown as the way to repeat the run."""
    page, folder = _page(result), Path(folder)
    files: dict[PathLike, Writer] = {
        folder / f"{name}.csv": csv_file(*table) for name, table in page.tables.items()
    }
    files[folder / f"{page.name}.json"] = text_file(to_json(page.data))
    files[folder / "report.html"] = text_file(render(page, command))
    replace_files(files)
    return folder / "report.html"
