"""`circpc app`."""

import os
import socket
import sys
from typing import Annotated

import typer

from circpc_core.bundle_path import BUNDLE
from circpc_core.errors import InputError


def app_command(
    host: Annotated[
        str, typer.Option(help="The address to listen on. 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default, the first free one from 8501.")
    ] = None,
) -> None:
    """Serve the app."""
    try:
        family, *_, address = socket.getaddrinfo(host, port or 0, type=socket.SOCK_STREAM)[0]
        socket.create_server(address, family=family).close()
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port or 'any'}: {error}. Choose another --host or --port."
        ) from None
    # Without an address to print, Streamlit would look this machine's up on the internet.
    shown = "localhost" if host in ("0.0.0.0", "::") else host
    options = [f"--server.address={host}", f"--browser.serverAddress={shown}"]
    options += [f"--server.port={port}"] if port else []
    if host in ("127.0.0.1", "localhost") and "STREAMLIT_SERVER_ALLOWED_HOSTS" not in os.environ:
        # Otherwise a web page could reach a private server by pointing its own name at this address.
        options += ["--server.allowedHosts=127.0.0.1", "--server.allowedHosts=localhost"]
    # As in `main`, for the process that replaces this one.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # -P keeps the working folder, which may hold anything, off the import path.
    os.execv(
        sys.executable, [sys.executable, "-P", "-m", "streamlit", "run", str(BUNDLE / "app.py"), *options]
    )
