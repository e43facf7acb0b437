"""The Learning rate page's choices: what to learn, from which held-out angles, and whether to apply it."""

import streamlit as st

from circpc_core.data.sample import Sample
from circpc_core.generalised.calibration import TARGETS
from circpc_core.generalised.one_sample.learning import LearnedRate
from circpc_core.generalised.splits import SHARE, default_split
from circpc_core.ui import model, state
from circpc_core.ui.data import source as files
from circpc_core.ui.data.picker import pick_further_file
from circpc_core.ui.text import plain

_PART = "learning_rate"
_LEARNED = {"eta": "Learning rate η", "beta": "β-loss b", "both": "Both"}
_SOURCES = {
    "random": "Random split",
    "blocks": "Blocks in time",
    "group": "A trusted group",
    "file": "A second file",
}
_HYPERPRIORS = {"uniform": "Uniform up to 1", "exponential": "Exponential, mean 3"}


def target_choice(part: str) -> None:
    st.selectbox(
        "Target",
        ["", *TARGETS],
        format_func=lambda name: f"{name.capitalize()}: {TARGETS[name]}" if name else "To suit the data",
        **state.bound(
            f"{part}.target",
            getattr(state.project(), part).target or "",
            lambda name: state.edit(part, target=name or None),
        ),
    )


def _set_share(percent: int) -> None:
    # 33% stands for the third that the command line holds out.
    state.edit(_PART, share=SHARE if percent == 33 else percent / 100)


def choose_calibration(sample: Sample) -> None:
    """The page stops here while a second file is awaited."""
    left, right = st.columns([2, 3], gap="large")
    left.segmented_control(
        "Learn",
        list(_LEARNED),
        format_func=_LEARNED.__getitem__,
        required=True,
        help="η makes every angle count for less, which widens intervals. The β-loss, with b = 1/β below 1, "
        "makes outliers count for less than the rest.",
        **state.choice(_PART, "learn"),
    )
    with right:
        source = st.segmented_control(
            "Hold out",
            [name for name in _SOURCES if name != "group" or sample.groups is not None],
            format_func=_SOURCES.__getitem__,
            required=True,
            help="The model is fitted without these angles, and judged by how well it predicts them.",
            **state.choice(_PART, "hold_out", default_split(sample)),
        )
        is_ready = source != "file" or pick_further_file(
            "held-out", "Angles that you trust, from the same source"
        )
        trusted = files.sample("held-out") if source == "file" else None
        if trusted and sample.convention.axial and not trusted.convention.axial:
            st.button(
                "Read it as axial too", on_click=files.change, args=("held-out",), kwargs={"axial": True}
            )
        if source == "group":
            labels = list(sample.group_rows)
            st.selectbox("Trusted group", labels, width=340, **state.choice(_PART, "group", labels[0]))
    with st.expander("More settings"), st.container(horizontal=True, gap="large"):
        target_choice(_PART)
        st.selectbox(
            "Prior on η",
            list(_HYPERPRIORS),
            format_func=_HYPERPRIORS.__getitem__,
            **state.choice(_PART, "hyperprior"),
        )
        share = round(100 * state.project().learning_rate.share)
        st.number_input("Held out by a split (%)", 5, 80, **state.bound("rate.share", share, _set_share))
        model.seed_choice()
    if not is_ready:
        raise state.Halt


def offer_rates(result: LearnedRate) -> None:
    applied = state.project().model.loss
    with st.container(horizontal=True, vertical_alignment="center"):
        for loss in dict.fromkeys(fit.model.loss for fit in (result.recommended, result.fit)):
            what = "calibrated rate" if loss.beta == 1 else "β-loss"
            st.button(
                "Use ordinary Bayes" if loss.is_ordinary else f"Use the {what}: {loss}",
                type="primary" if loss == result.recommended.model.loss else "secondary",
                disabled=loss == applied,
                on_click=model.adopt_rate,
                kwargs=vars(loss),
            )
    if not applied.is_ordinary:
        alone = f", on {result.origin.sample.provenance.source} alone" * (result.split.kind == "file")
        st.success(plain(f"Every page but Two sources now uses {applied}{alone}."), icon=":material/check:")
