"""The `circpc` command."""

import sys

import typer

from circpc_core.cli.output import tell
from circpc_core.errors import CircpcError, InputError

cli = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@cli.callback()
def _default() -> None:
    """Bayesian analysis of angles with penalised-complexity priors."""


def main() -> None:
    try:
        cli(prog_name="circpc")
    except CircpcError as error:
        tell(f"Error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
