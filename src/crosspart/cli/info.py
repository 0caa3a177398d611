"""`crosspart info`."""

import platform

import click

from crosspart import __version__
from crosspart.cli import options, terminal


@click.command()
@options.as_json
def info(as_json: bool) -> None:
    """Show the version, the instruction set, OpenMP and the threads."""
    from crosspart import kernels

    facts: dict[str, object] = {
        "version": __version__,
        "python": platform.python_version(),
        "machine": platform.machine(),
    }
    facts |= kernels.build_info() | {"threads": kernels.thread_count()}
    if as_json:
        terminal.print_json(facts)
        return
    if facts["openmp"]:
        facts["openmp"] = f"yes ({facts['openmp']})"
    else:
        facts["openmp"] = "no: built without it, so one thread a fit"
    for name, value in facts.items():
        label = "OpenMP" if name == "openmp" else name.replace("_", " ")
        terminal.say(f"{label:17}{value}")
