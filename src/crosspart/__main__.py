"""`python -m crosspart`."""

from crosspart.cli import main

main(prog_name="crosspart")
