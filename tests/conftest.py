import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from crosspart import _core
from crosspart.cli import main

settings.register_profile(
    "quick",
    max_examples=40,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(params=_core.available_builds())
def build(request):
    before = _core.build_info()["build"]
    _core.select_build(request.param)
    yield request.param
    _core.select_build(before)


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("CROSSPART_DATA"):
        pytest.skip("CROSSPART_DATA does not name the real-data folder")
    return Path(os.environ["CROSSPART_DATA"])


@pytest.fixture
def run():
    """Run a command that must succeed, or one that `fails` with that text in its last line."""

    def invoke(*arguments, fails=None):
        result = CliRunner().invoke(
            main, [str(argument) for argument in arguments], catch_exceptions=False
        )
        if fails is None:
            assert result.exit_code == 0, result.output
        else:
            assert result.exit_code != 0
            assert fails in result.stderr.splitlines()[-1]
        return result

    return invoke


@pytest.fixture
def on_a_full_disk():
    """Run a command that must fail cleanly as no file may pass a size; return its last line."""
    pytest.importorskip("resource")

    def invoke(size, *arguments):
        code = "from resource import *; from crosspart.cli import main\n"
        code += f"setrlimit(RLIMIT_FSIZE, [{size}] * 2); main()"
        done = subprocess.run(
            [sys.executable, "-B", "-c", code, *map(str, arguments)], capture_output=True, text=True
        )
        assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
        return done.stderr.splitlines()[-1]

    return invoke
