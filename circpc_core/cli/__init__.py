"""The `circpc` command."""

import gc
import signal
import sys

import typer
from threadpoolctl import threadpool_limits

from circpc_core.cli.fitting import compare_command, fit_command, setup_command
from circpc_core.cli.learning_rate import learning_rate_command
from circpc_core.cli.output import tell
from circpc_core.cli.priors import export_command, prior_command
from circpc_core.cli.reading import read_command
from circpc_core.cli.serving import app_command
from circpc_core.cli.two_sources import two_sources_command
from circpc_core.errors import CircpcError, InputError, StanError

cli = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
cli.command("app")(app_command)
cli.command("setup")(setup_command)
cli.command("prior")(prior_command)
cli.command("export")(export_command)
cli.command("read")(read_command)
cli.command("fit")(fit_command)
cli.command("compare")(compare_command)
cli.command("learning-rate")(learning_rate_command)
cli.command("two-sources")(two_sources_command)


@cli.callback(invoke_without_command=True)
def _default(context: typer.Context) -> None:
    """Bayesian analysis of angles with penalised-complexity priors. With no command, serves the app."""
    if context.invoked_subcommand is None:
        app_command()


def main() -> None:
    # Our matrix products are small, and threads that wait for a busy core make them many times slower.
    threadpool_limits(1)
    # What the imports made is never garbage, and searching it at exit takes longer than an exact fit.
    gc.freeze()
    # As after Ctrl-C, so that a compiler or a chain is stopped and its files are removed.
    for ending in (own for own in signal.Signals if own.name in ("SIGTERM", "SIGHUP")):
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
    try:
        cli(prog_name="circpc")
    except OSError as error:
        tell(f"Error: {error.strerror or error}. If the disk is full, free some space and try again.")
        sys.exit(1)
    except CircpcError as error:
        tell(f"Error: {error}")
        if isinstance(error, StanError) and "exact engine" not in str(error):
            tell("Meanwhile, --engine exact fits one mode without Stan.")
        sys.exit(2 if isinstance(error, InputError) else 1)
