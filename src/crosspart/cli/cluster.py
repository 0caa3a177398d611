"""`crosspart cluster`: its options and what it prints."""

from pathlib import Path
from typing import Any

import click

from crosspart.cli import options, terminal

METHODS = ("cp", "cp-i", "cp-ii", "cp-iii", "ib", "distributional", "ib-si")
MOST_SUBSETS_SHOWN = 8


def _number_or(word: str, kind: type) -> Any:
    def convert(context: click.Context, parameter: click.Parameter, value: str | None) -> Any:
        try:
            return value if value in (word, None) else kind(value)
        except ValueError:
            raise click.BadParameter(f"{value!r} is neither a number nor {word!r}") from None

    return convert


@click.command()
@click.argument("matrices", nargs=-1, required=True, type=options.ANY_PATH, metavar="MATRIX...")
@click.option("-k", "n_clusters", type=click.IntRange(1), help="Number of clusters.")
@click.option(
    "--subsets",
    metavar="NAME_OR_FILE",
    help="An array or column in each file, or a file of labels.",
)
@click.option(
    "--method",
    type=click.Choice(METHODS, case_sensitive=False),
    help="[default: cp; ib without --subsets]",
)
@click.option(
    "--beta",
    callback=_number_or("auto", float),
    help="Sharpness of the assignment.  [default: auto]",
)
@click.option("--eta", type=float, help="Sharpness of p*(c|y).  [default: 0.5]")
@click.option(
    "--gamma", type=float, help="Weight of the side information in ib-si.  [default: 0.2]"
)
@click.option("--weighting", type=click.Choice(["log-idf", "counts"]), help="[default: log-idf]")
@click.option("--smoothing", type=float, help="[default: 10]")
@click.option(
    "--min-subsets",
    callback=_number_or("all", int),
    help="Keep features in this many subsets.  [default: 2]",
)
@click.option("--n-init", type=int, help="Random starts.  [default: 1]")
@click.option("--max-iter", type=int, help="[default: 500]")
@click.option("--layer", help="The AnnData layer (or X, or raw) or the .npz array to cluster.")
@click.option(
    "--annotate",
    metavar="KEY",
    help="Put the result into each .h5ad file, as obs[KEY] and obsm[KEY].",
)
@options.saving
@options.common
def cluster(
    matrices: tuple[Path, ...],
    subsets: str | None,
    method: str | None,
    layer: str | None,
    annotate: str | None,
    save_model: Path | None,
    model: Path | None,
    out: Path | None,
    as_json: bool,
    encoding: str | None,
    seed: int,
    threads: int | None,
    **parameters: Any,
) -> None:
    """Cluster the rows of count matrices across their subsets.

    MATRIX is a .npz, .npy, Matrix Market, CSV, TSV or .h5ad file. With -o, each result is written as it is
    ready, and running the same command again resumes an interrupted batch.
    """
    from crosspart.cli.matrix_batch import MatrixBatch, make_model

    given = {name: value for name, value in parameters.items() if value is not None}
    if model is None and "n_clusters" not in given:
        raise click.UsageError("give the number of clusters with -k")
    if model is not None and (given or method or save_model):
        raise click.UsageError("--model applies a saved fit, so it takes no settings for a new one")
    if save_model and len(matrices) > 1:
        raise click.UsageError("--save-model takes a single matrix")
    if annotate and any(path.suffix.lower() != ".h5ad" for path in matrices):
        raise click.UsageError("--annotate works on .h5ad files")
    if not (subsets or method or model):
        terminal.note("No --subsets given, so this is plain information-bottleneck clustering.")
    template = model or make_model(
        method or ("cp" if subsets else "ib"), given | {"random_state": seed}
    )
    batch = MatrixBatch(matrices, template, subsets, layer, encoding, out, annotate, save_model)
    results = []
    with terminal.progress(len(matrices) if len(matrices) > 1 else None) as update:
        for result in batch.run(threads, update):
            if "error" in result and len(matrices) == 1:
                raise click.ClickException(result["error"])
            for remark in (
                result.get("notes", []) if "error" not in result else [f"Error: {result['error']}"]
            ):
                terminal.note(remark)
            results.append(
                result if as_json else {name: result[name] for name in result if name != "labels"}
            )
    if as_json:
        terminal.print_json({"results": results})
    elif len(results) == 1:
        _print_clusters(results[0])
    else:
        for result in results:
            sizes = " ".join(str(cluster["size"]) for cluster in result.get("clusters", []))
            terminal.say(
                f"{result['name']}: {'failed' if 'error' in result else 'cluster sizes ' + sizes}"
            )
    if out:
        terminal.note(
            f"Results are in {out}"
            + f" ({batch.n_resumed} kept from an earlier run)" * bool(batch.n_resumed)
        )
    failures = sum("error" in result for result in results)
    if failures:
        raise click.ClickException(f"{failures} of {len(results)} matrices failed")


def _print_clusters(result: dict[str, Any]) -> None:
    subsets = result["subsets"]
    shown = subsets if 1 < len(subsets) <= MOST_SUBSETS_SHOWN else []
    terminal.say(
        f"{result['name']}: {result['shape'][0]:,} rows, {result['shape'][1]:,} columns, {len(subsets)} subsets; "
        f"beta {result['beta']:.3g}, {result['n_iter']} iterations\n"
    )
    rows: list[list[Any]] = []
    for number, cluster in enumerate(result["clusters"]):
        counts = zip(shown, cluster["counts"], cluster["present"], strict=False)
        spread = [
            f"{count:,.0f}" if present or not count else f"({count:,.0f})"
            for _, count, present in counts
        ]
        sharing = [f"{sum(cluster['present'])} of {len(subsets)}", f"{cluster['evenness']:.2f}"] * (
            len(subsets) > 1
        )
        rows.append(
            [number, f"{cluster['size']:,}", *spread, *sharing, " ".join(cluster["features"])]
        )
    terminal.print_table(
        [
            "cluster",
            "size",
            *shown,
            *["shared by", "evenness"] * (len(subsets) > 1),
            "typical features",
        ],
        rows,
    )
    if any(cell.startswith("(") for row in rows for cell in row[2 : 2 + len(shown)]):
        terminal.say("\nA count in brackets is too small to say that the subset has the cluster.")
