"""Self-contained HTML reports, with their CSV and JSON. Plots are in `crosspart.report.plots`."""

from crosspart.report.output import to_html, write_files, write_report

__all__ = ["to_html", "write_files", "write_report"]
