"""Long work in the background: queued within the cores, with progress and a way to stop."""

import itertools
import os
import sys
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, Generic, TypeVar

import streamlit as st

from circpc_core.engines.progress import Progress
from circpc_core.errors import Cancelled, CircpcError
from circpc_core.ui.text import plain

T = TypeVar("T")

# A job this quick is shown in the same run that started it.
_PATIENCE = 0.5


class _Queue:
    def __init__(self, workers: int, prepare_thread: Callable[[], None] | None = None) -> None:
        self.workers = workers
        self._pool = ThreadPoolExecutor(workers, "job", prepare_thread)
        self._tickets = itertools.count()
        self._unfinished: set[int] = set()

    def submit(self, work: Callable[[], T]) -> tuple[int, Future[T]]:
        ticket = next(self._tickets)
        self._unfinished.add(ticket)
        future = self._pool.submit(work)
        future.add_done_callback(lambda _: self._unfinished.discard(ticket))
        return ticket, future

    def ahead_of(self, ticket: int) -> int:
        return sum(other < ticket for other in list(self._unfinished))


def _give_way_to_pages() -> None:
    # Stan's chains inherit this. Only on Linux does it leave the process's other threads as they are.
    if sys.platform == "linux":
        os.nice(10)


# A Stan job runs four chains. Exact jobs share one interpreter, so more of them at once would gain nothing.
STAN_WORKERS = max(1, (os.cpu_count() or 1) // 4)
_QUEUES = {"stan": _Queue(STAN_WORKERS, _give_way_to_pages), "exact": _Queue(2)}


class Job(Generic[T]):
    def __init__(self, inputs: Hashable, engine: str, work: Callable[[Progress], T]) -> None:
        self.inputs = inputs
        self.stage: str | None = None
        self.share: float | None = None
        self._stop = threading.Event()
        self._queue = _QUEUES[engine]
        self._ticket, self.future = self._queue.submit(lambda: self._run(work))

    def _run(self, work: Callable[[Progress], T]) -> T:
        self._report("Starting", None)
        return work(self._report)

    def _report(self, stage: str, share: float | None) -> None:
        if self._stop.is_set() or not threading.main_thread().is_alive():
            raise Cancelled("Cancelled.")
        self.stage, self.share = stage, share

    @property
    def is_queued(self) -> bool:
        return self.stage is None and self._queue.ahead_of(self._ticket) >= self._queue.workers

    @property
    def status(self) -> str:
        if self.is_queued:
            return f"Waiting in the queue, with {self._queue.ahead_of(self._ticket)} ahead"
        return self.stage or "Starting"

    @property
    def is_cancelled(self) -> bool:
        return self._stop.is_set()

    def cancel(self) -> None:
        self._stop.set()
        self.future.cancel()


def _cancel_all(jobs: dict[str, Job[Any]]) -> None:
    for job in jobs.values():
        job.cancel()


@st.cache_resource(scope="session", on_release=_cancel_all, show_spinner=False)
def _jobs() -> dict[str, Job[Any]]:
    """This visitor's jobs, which stop when the visitor leaves."""
    return {}


def drop_all() -> None:
    """Stop this visitor's jobs, and let go of their data and results."""
    _cancel_all(_jobs())
    _jobs().clear()


def _start(name: str, inputs: Hashable, engine: str, work: Callable[[Progress], T]) -> Job[T]:
    """The job of this name, begun afresh if its inputs have changed."""
    jobs = _jobs()
    if name not in jobs or jobs[name].inputs != inputs:
        if name in jobs:
            jobs[name].cancel()
        jobs[name] = Job(inputs, engine, work)
        if not jobs[name].is_queued:
            wait([jobs[name].future], _PATIENCE)
    return jobs[name]


def _forget(name: str) -> None:
    _jobs().pop(name, None)


@st.fragment(run_every=0.4)
def _watch(name: str) -> None:
    job = _jobs().get(name)
    if job is None or job.future.done() or job.is_cancelled:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(job.share or 0.0, plain(job.status) + "…")
        st.button("Cancel", key=f"cancel-{name}", on_click=job.cancel)


def background(name: str, inputs: Hashable, engine: str, work: Callable[[Progress], T]) -> T | None:
    """The work's result once it is ready. Until then, draws its progress, or why it stopped.

    Each engine has its own queue, so that exact work never waits for Stan. `work` must not call Streamlit.
    """
    job = _start(name, inputs, engine, work)
    if job.is_cancelled:
        st.info("Cancelled.", icon=":material/stop_circle:")
    elif not job.future.done():
        _watch(name)
        return None
    elif isinstance(error := job.future.exception(), CircpcError):
        st.warning(plain(error), icon=":material/warning:")
    else:
        return job.future.result()
    st.button("Run again", key=f"again-{name}", on_click=_forget, args=(name,))
    return None
