"""The `crosspart` command. Each subcommand imports its machinery only when it runs."""

import os
import sys

import click

from crosspart import __version__
from crosspart.cli.attribute import attribute
from crosspart.cli.cluster import cluster
from crosspart.cli.compare import compare
from crosspart.cli.demo import demo
from crosspart.cli.evaluate import evaluate
from crosspart.cli.info import info
from crosspart.cli.terminal import explain
from crosspart.cli.themes import themes


class Commands(click.Group):
    """The group of commands. It turns the library's errors into one line each."""

    def invoke(self, ctx: click.Context) -> object:
        """Run a command."""
        for stream in (sys.stdout, sys.stderr):
            if hasattr(stream, "reconfigure"):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            error.ctx = None  # one line, without the usage text
            raise
        except BrokenPipeError:  # as after `| head`; Python would complain again when it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(1)
        except (ValueError, OSError, ImportError, MemoryError) as error:
            raise click.ClickException(explain(error)) from error


@click.group(
    cls=Commands,
    commands=[attribute, cluster, compare, demo, evaluate, info, themes],
    context_settings={
        "help_option_names": ["-h", "--help"],
        "show_default": True,
        "max_content_width": 100,
    },
)
@click.version_option(__version__)
def main() -> None:
    """Find the themes that cut across sources, and tell who wrote a text.

    Start with `crosspart demo`.
    """
