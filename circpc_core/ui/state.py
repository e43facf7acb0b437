"""What a visitor carries from page to page. All of it lives in their own session."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import streamlit as st

from circpc_core.data.sample import Sample
from circpc_core.priors.pc import pc_prior
from circpc_core.priors.prior import Prior
from circpc_core.ui.server import jobs

T = TypeVar("T")


def sample() -> Sample | None:
    return st.session_state.get("sample")


def set_sample(new: Sample | None) -> None:
    if new is not sample():
        st.session_state["sample"] = new
        # Results hold the sample that made them, and would keep a large one in memory.
        st.session_state.pop("results", None)
        jobs.drop_all()


def prior() -> Prior:
    return st.session_state.get("prior") or pc_prior()


def set_prior(new: Prior) -> None:
    st.session_state["prior"] = new


def remembered(name: str, inputs: Hashable, compute: Callable[[], T], keep: int = 4) -> T:
    """A result computed once for its inputs. The last few under each name are kept."""
    results = st.session_state.setdefault("results", {}).setdefault(name, OrderedDict())
    if inputs not in results:
        results[inputs] = compute()
        while len(results) > keep:
            results.popitem(last=False)
    results.move_to_end(inputs)
    return results[inputs]


def kept_with_sample() -> dict[str, Any]:
    """A place for choices that mean nothing once the data change."""
    return st.session_state.setdefault("results", {}).setdefault("choices", {})
