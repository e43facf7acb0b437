"""What the server does for itself: getting ready before anyone comes, and clearing up after they go."""

import asyncio
import gc
import importlib
import signal
import threading
import time
from collections.abc import AsyncIterator
from concurrent.futures import wait
from contextlib import asynccontextmanager
from dataclasses import dataclass

import pyarrow as pa
import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.state import SafeSessionState

from circpc_core.ui.server import jobs

# Seconds for which a visitor may be away before their jobs stop.
_GRACE = 5
# A page that first needed one of these would hold up every other visitor's while it loaded.
_SLOW_IMPORTS = ("scipy.interpolate", "arviz_stats.base", "cmdstanpy", "circpc_core.report.html")


@dataclass
class _Visit:
    state: SafeSessionState
    board: jobs.Board
    last_seen: float


_visits: dict[str, _Visit] = {}


def note_visitor() -> None:
    if run := get_script_run_ctx():
        _visits[run.session_id] = _Visit(run.session_state, jobs.board(), time.monotonic())


def _warm_up() -> None:
    for name in _SLOW_IMPORTS:
        importlib.import_module(name)
    # The collector would otherwise stop every page to walk through the libraries' objects again and again.
    gc.freeze()
    # With the usual thresholds, a class's sessions are all walked every four seconds, for a fifth of a second.
    gc.set_threshold(20_000, 4, 25)


def _forget(visitor: str) -> None:
    runtime.get_instance().close_session(visitor)
    # An idle server keeps hold of the last session that it served, even a closed one.
    visit = _visits.pop(visitor)
    visit.board.drop_all()
    for key in visit.state.filtered_state:
        del visit.state[key]


async def _clear_up_after_visitors() -> None:
    """Streamlit keeps a departed visitor's data in case they reconnect, and frees it only when another leaves."""
    kept_for = st.get_option("server.disconnectedSessionTTL")
    pause, has_garbage = min(max(kept_for / 20, 0.1), 1), False
    while True:
        worked = time.process_time()
        await asyncio.sleep(pause)
        is_busy = time.process_time() - worked > pause / 4
        now, gone = time.monotonic(), []
        for visitor, visit in list(_visits.items()):
            if runtime.get_instance().is_active_session(visitor):
                visit.last_seen = now
            # A little early, since a session whose time is up can no longer be found to be closed.
            elif now - visit.last_seen > 0.85 * kept_for:
                gone.append(visitor)
            elif now - visit.last_seen > _GRACE:
                for name in visit.board.running:
                    visit.board.drop(name)
        for visitor in gone:
            _forget(visitor)
        has_garbage |= bool(gone)
        # A collection holds up every page, and a busy server collects by itself.
        if has_garbage and not is_busy:
            gc.collect()
            pa.default_memory_pool().release_unused()
            has_garbage = False


def _stop_on_hang_up() -> None:
    """A closed terminal would otherwise end the server at once, and leave Stan's chains running."""
    hang_up = getattr(signal, "SIGHUP", None)
    is_main = threading.current_thread() is threading.main_thread()
    if hang_up and is_main and signal.getsignal(hang_up) == signal.SIG_DFL:
        signal.signal(hang_up, lambda *_: signal.raise_signal(signal.SIGTERM))


@asynccontextmanager
async def housekeeping(_: object) -> AsyncIterator[None]:
    _stop_on_hang_up()
    await asyncio.to_thread(_warm_up)
    clearing = asyncio.create_task(_clear_up_after_visitors())
    yield
    clearing.cancel()
    # After SIGTERM the process ends at once, and would leave Stan's chains and files behind.
    stopped = [job.future for visit in _visits.values() for job in visit.board.drop_all()]
    await asyncio.to_thread(wait, stopped, _GRACE)
