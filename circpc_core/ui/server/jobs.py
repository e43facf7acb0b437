"""Long work in the background: queued within the cores, with progress and a way to stop."""

import itertools
import os
import sys
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import streamlit as st

from circpc_core.engines.progress import Progress
from circpc_core.errors import Cancelled, CircpcError, InputError
from circpc_core.ui import state
from circpc_core.ui.text import plain

T = TypeVar("T")

# An exact job this quick is shown in the same run that started it.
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


@dataclass
class Board:
    """A visitor's jobs, by name. It is in their session state, which outlasts a dropped connection."""

    jobs: dict[str, Job[Any]] = field(default_factory=dict)
    # The jobs that this run has asked for, and the page and project for which each was last asked.
    asked: set[str] = field(default_factory=set)
    origins: dict[str, tuple[str, object]] = field(default_factory=dict)

    def drop(self, name: str) -> None:
        if job := self.jobs.pop(name, None):
            job.cancel()

    def drop_all(self) -> list[Job[Any]]:
        dropped = list(self.jobs.values())
        for name in list(self.jobs):
            self.drop(name)
        return dropped

    @property
    def running(self) -> list[str]:
        return [name for name, job in list(self.jobs.items()) if not job.future.done()]

    def sweep(self, page: str, project: object) -> None:
        """After a whole run, stop what was switched off. A job goes on if the visitor has only changed page."""
        for name in self.running:
            own_page, own_project = self.origins.get(name, (page, project))
            if name not in self.asked and (own_page == page or own_project is not project):
                self.drop(name)
        self.origins = {name: own for name, own in self.origins.items() if name in self.running}


def board() -> Board:
    return st.session_state.setdefault("jobs", Board())


def _start(name: str, inputs: Hashable, engine: str, work: Callable[[Progress], T]) -> Job[T]:
    """The job of this name, begun afresh if its inputs have changed."""
    own, session = board(), state.session()
    own.asked.add(name)
    own.origins[name] = session.page, session.project
    job = own.jobs.get(name)
    if job is None or job.inputs != inputs:
        own.drop(name)
        own.jobs[name] = job = Job(inputs, engine, work)
        if engine == "exact" and not job.is_queued:
            wait([job.future], _PATIENCE)
    return job


@st.fragment(run_every=0.4)
def _watch(name: str) -> None:
    job = board().jobs.get(name)
    if job is None or job.future.done() or job.is_cancelled:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(job.share or 0.0, plain(job.status) + "…")
        st.button("Cancel", key=f"cancel-{name}", on_click=job.cancel)


def background(name: str, inputs: Hashable, engine: str, work: Callable[[Progress], T]) -> T | None:
    """The work's result once it is ready. Until then, draws its progress, or why it stopped.

    Stan has its own queue, so that exact and quick work never waits for it. `work` must not call Streamlit.
    """
    job = _start(name, inputs, "stan" if engine == "stan" else "exact", work)
    if job.is_cancelled:
        st.info("Cancelled.", icon=":material/stop_circle:")
    elif not job.future.done():
        _watch(name)
        return None
    elif isinstance(error := job.future.exception(), InputError):
        # Running it again would change nothing.
        st.warning(plain(error), icon=":material/warning:")
        return None
    elif isinstance(error, CircpcError):
        st.warning(plain(error), icon=":material/warning:")
    else:
        return job.future.result()
    st.button("Run again", key=f"again-{name}", on_click=board().drop, args=(name,))
    return None
