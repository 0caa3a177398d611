"""Time crosspart beside its peers, and measure the quality of its answers.

    CROSSPART_DATA=path/to/data python benchmarks/run.py [SECTION ...] [--write]

--write puts each section's tables into docs/benchmarks.md and redraws its chart.
"""

import argparse
import os
import re
import warnings
from importlib import import_module
from pathlib import Path

SECTIONS = [
    "clustering_quality",
    "clustering_speed",
    "scale",
    "text",
    "bayes",
    "attribution",
    "disputes",
    "batches",
    "functions",
    "commands",
]
PAGE = Path(__file__).parent.parent / "docs" / "benchmarks.md"


def draw_chart():
    """Every ratio on the page, one row of dots a section."""
    from matplotlib.figure import Figure

    sections = re.findall(r"<!-- (\w+) -->(.*?)<!-- end -->", PAGE.read_text("utf-8"), re.DOTALL)
    ratios = {
        name: [float(r.replace(",", "")) for r in re.findall(r"\*\*([\d.,]+)×", body)]
        for name, body in sections
    }
    ratios = {name.replace("_", " "): found for name, found in ratios.items() if found}
    axes = Figure(figsize=(8, 3), layout="constrained").subplots()
    for row, found in enumerate(ratios.values()):
        axes.scatter(
            found,
            [row] * len(found),
            alpha=0.55,
            color=["C0" if ratio >= 2 else "C3" for ratio in found],
        )
    axes.axvline(2, color="grey", linestyle=":")
    axes.set(xscale="log", xlabel="times as fast as the peer; the line is 2×")
    axes.set_yticks(range(len(ratios)), list(ratios))
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.invert_yaxis()
    axes.figure.savefig(PAGE.with_name("speed.png"), dpi=100)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    if "CROSSPART_DATA" not in os.environ:
        parser.error("set CROSSPART_DATA to the folder of evaluation data")
    for name in "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS":
        os.environ[name] = "2"
    warnings.simplefilter("ignore")
    for section in arguments.sections or SECTIONS:
        tables = "\n\n".join(import_module(section).tables())
        print(f"## {section}\n\n{tables}\n", flush=True)
        if arguments.write:
            before, _, rest = PAGE.read_text("utf-8").partition(f"<!-- {section} -->")
            PAGE.write_text(
                f"{before}<!-- {section} -->\n{tables}\n{rest[rest.index('<!-- end -->') :]}",
                "utf-8",
            )
            draw_chart()


if __name__ == "__main__":
    main()
