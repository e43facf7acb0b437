"""Long work in the background: queued within the cores, with progress and a way to stop."""

import itertools
import os
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, Generic, TypeVar

import streamlit as st

from circpc_core.engines.progress import Progress
from circpc_core.errors import Cancelled, CircpcError
from circpc_core.ui.text import plain

T = TypeVar("T")

# Each Stan job runs four chains, and the pages need a core too.
_workers = ThreadPoolExecutor(max(1, (os.cpu_count() or 1) // 4), thread_name_prefix="job")
_tickets = itertools.count()
_unfinished: set[int] = set()
# A job this quick is shown in the same run that started it.
_PATIENCE = 0.5


class Job(Generic[T]):
    def __init__(self, inputs: Hashable, work: Callable[[Progress], T]) -> None:
        self.inputs = inputs
        self.stage: str | None = None
        self.share: float | None = None
        self._stop = threading.Event()
        self._ticket = ticket = next(_tickets)
        _unfinished.add(ticket)
        self.future: Future[T] = _workers.submit(self._run, work)
        self.future.add_done_callback(lambda _: _unfinished.discard(ticket))

    def _run(self, work: Callable[[Progress], T]) -> T:
        self._report("Starting", None)
        return work(self._report)

    def _report(self, stage: str, share: float | None) -> None:
        if self._stop.is_set() or not threading.main_thread().is_alive():
            raise Cancelled("Cancelled.")
        self.stage, self.share = stage, share

    @property
    def status(self) -> str:
        return (
            self.stage
            or f"Waiting in the queue, with {sum(t < self._ticket for t in list(_unfinished))} ahead"
        )

    @property
    def is_cancelled(self) -> bool:
        return self._stop.is_set()

    def cancel(self) -> None:
        self._stop.set()
        self.future.cancel()

    def result(self) -> T | None:
        """The result, if it is ready."""
        ready = self.future.done() and not self.is_cancelled and self.future.exception() is None
        return self.future.result() if ready else None


def _cancel_all(jobs: dict[str, Job[Any]]) -> None:
    for job in jobs.values():
        job.cancel()


@st.cache_resource(scope="session", on_release=_cancel_all, show_spinner=False)
def _jobs() -> dict[str, Job[Any]]:
    """This visitor's jobs, which stop when the visitor leaves."""
    return {}


def start(name: str, inputs: Hashable, work: Callable[[Progress], T]) -> Job[T]:
    """The job of this name, begun afresh if its inputs have changed. `work` must not call Streamlit."""
    jobs = _jobs()
    if name not in jobs or jobs[name].inputs != inputs:
        if name in jobs:
            jobs[name].cancel()
        jobs[name] = Job(inputs, work)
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


def background(name: str, inputs: Hashable, work: Callable[[Progress], T]) -> T | None:
    """The work's result once it is ready. Until then, draws its progress, or why it stopped."""
    job = start(name, inputs, work)
    if not job.is_cancelled:
        wait([job.future], _PATIENCE)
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
