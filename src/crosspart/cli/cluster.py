"""`crosspart cluster`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from crosspart.cli import options, terminal

if TYPE_CHECKING:
    from crosspart.cluster.options import ClusterOptions, Method

# The papers' names for the methods: the estimator of each, and the parameters that make it so.
_METHODS: dict[str, tuple["Method", dict[str, object]]] = {
    "cp": ("CrossPartition", {}),
    "cp-i": ("CrossPartition", {"priors": "assignments"}),
    "cp-ii": ("CrossPartition", {"priors": "features"}),
    "cp-iii": ("CrossPartition", {"priors": "both"}),
    "ib": ("InformationBottleneck", {}),
    "distributional": ("InformationBottleneck", {"prior": False}),
    "ib-si": ("InformationBottleneck", {"gamma": 0.2}),
}


def _number_or(word: str, kind: type[float]) -> Callable[..., float | str | None]:
    """Make the callback of an option that takes a number or one word."""

    def convert(
        context: click.Context, parameter: click.Parameter, value: str | None
    ) -> float | str | None:
        if value is None or value == word:
            return value
        try:
            return kind(value)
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
    type=click.Choice(list(_METHODS), case_sensitive=False),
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
@click.option(
    "--weighting",
    type=click.Choice(["power-idf", "log-idf", "counts"]),
    help="[default: power-idf; log-idf for the bottleneck]",
)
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
    **parameters: object,
) -> None:
    """Cluster the rows of count matrices across their subsets.

    MATRIX is a .npz, .npy, Matrix Market, CSV, TSV or .h5ad file. With -o, each result is written
    as it is ready, and running the same command again resumes an interrupted batch.
    """
    from crosspart.cli.matrix_batch import MatrixBatch
    from crosspart.cli.matrix_summary import print_summaries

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
    if method is None:
        method = "cp" if subsets else "ib"
    batch = MatrixBatch(
        paths=matrices,
        model=model or _make_options(method, given | {"random_state": seed}),
        subsets=subsets,
        layer=layer,
        encoding=encoding,
        out=out,
        annotate=annotate,
        save_model=save_model,
    )

    summaries, is_single = [], len(matrices) == 1
    with terminal.progress(None if is_single else len(matrices)) as update:
        for summary in batch.run(threads, update):
            if "error" in summary:
                if is_single:
                    raise click.ClickException(summary["error"])
                terminal.note(f"Error: {summary['error']}")
            for note in summary.get("notes", []):
                terminal.note(note)
            if not as_json:  # the labels of a long batch would fill the memory for nothing
                summary.pop("labels", None)
            summaries.append(summary)

    if as_json:
        terminal.print_json({"results": summaries})
    else:
        print_summaries(summaries)
    if out:
        resumed = f" ({batch.n_resumed} kept from an earlier run)" if batch.n_resumed else ""
        terminal.note(f"Results are in {out}{resumed}")
    n_failed = sum("error" in summary for summary in summaries)
    if n_failed:
        raise click.ClickException(f"{n_failed} of {len(summaries)} matrices failed")


def _make_options(method: str, given: dict[str, object]) -> "ClusterOptions":
    """Turn the command's options into a fit's, and check them before any file is read."""
    from crosspart.cluster.options import PARAMETERS, ClusterOptions

    estimator, presets = _METHODS[method]
    for name in given:
        if name not in PARAMETERS[estimator]:
            raise ValueError(f"--{name} does not apply to the method {method}")
    cluster_options = ClusterOptions.of(estimator, presets | given)
    cluster_options.settings()
    return cluster_options
