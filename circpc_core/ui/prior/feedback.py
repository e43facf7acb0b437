"""What the prior implies, and how it compares with others."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from circpc_core.errors import InputError
from circpc_core.families import FAMILIES
from circpc_core.figures import priors as figures
from circpc_core.priors.implications import quantile_table
from circpc_core.priors.numbers import percent
from circpc_core.priors.others import OTHER_PRIORS, gamma_prior, other_prior
from circpc_core.priors.predictive import resultant_predictive
from circpc_core.priors.prior import Prior
from circpc_core.priors.tiers import Tier
from circpc_core.project.elicitation import Elicitation
from circpc_core.ui import state
from circpc_core.ui.prior.markup import histogram, table
from circpc_core.ui.prior.session import edit, elicitation, named, prior_of
from circpc_core.ui.text import plain
from circpc_core.ui.widgets import chart

_LEVELS = (0.05, 0.1, 0.5, 0.9, 0.95)
_OTHER_BASE, _BRMS = "Other base", "brms default"
_STARTS = {"gamma": (2.0, 0.5), "log-normal": (0.0, 1.0), "beta": (1.0, 1.0)}


def implications(tier: Tier) -> None:
    said, prior = elicitation(tier), prior_of(tier)
    counted = (
        tier.members(said.convention) if tier.is_between else "angles" + " of one subject" * bool(tier.title)
    )
    left, right = st.columns(2, gap="large")
    with left:
        st.markdown("**The prior on every scale**")
        table(quantile_table(prior, _LEVELS, said.convention, said.judgement.share, tier))
        st.caption("If an end of these ranges looks absurd for your study, change the prior.")
    with right:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown("**What a sample would show,** with n =", width="content")
            n = st.number_input(
                "Sample size n", 2, 1_000_000, 10 if tier.is_between else 30, 10,
                key=named("prior.n", tier), persist_state="session", label_visibility="collapsed", width=140,
            )  # fmt: skip
        predictive = resultant_predictive(prior, n)
        histogram(*predictive.histogram(), f"Mean resultant length of {n:,} {counted}")
        low, middle, high = predictive.quantiles([0.05, 0.5, 0.95])
        st.caption(
            f"The prior expects about {middle:.2f}, and from {low:.2f} to {high:.2f} in nine samples of ten."
        )


def overlay(priors: Sequence[tuple[str, Prior]], name: str) -> None:
    """Priors on an axis of the visitor's choice."""
    said, family = elicitation(), priors[0][1].family
    axis = st.segmented_control(
        "Draw on",
        names := figures.ruler_names(family),
        default=names[0],
        required=True,
        key=f"prior.axis.{name}.{family.name}",
        persist_state="session",
    )
    ruler = figures.named_ruler(axis or names[0], family, said.base, said.convention, said.judgement.share)
    chart(figures.overlay(priors, ruler), f"prior-{name}")


def _rival(said: Elicitation, choice: str) -> tuple[str, Elicitation]:
    """A prior to compare with: its name, and the elicitation that would put it in use."""
    if choice == _OTHER_BASE:
        other = next(base for base in FAMILIES[said.family].bases.values() if base.name != said.base)
        return f"PC, {other.title} base", replace(said, kind="statement", base=other.name)
    if choice == _BRMS:
        usual = gamma_prior()
        st.caption(f"brms's default gives κ < 10 a probability of {usual.cdf(10):.2%}.")
        return f"brms: {usual.label}", replace(said, kind="gamma", parameters=(usual.first, usual.second))
    kind = choice.lower()
    starts = said.parameters if said.kind == kind else _STARTS[kind]
    first, second = (
        column.number_input(
            f"{choice}: {name}",
            value=start,
            step=0.5,
            format="%g",
            key=f"prior.{kind}.{name}",
            persist_state="session",
        )
        for column, name, start in zip(st.columns(2), OTHER_PRIORS[kind], starts, strict=True)
    )
    return other_prior(kind, first, second, said.family).label, replace(
        said, kind=kind, parameters=(first, second)
    )


def comparison() -> None:
    said = elicitation()
    family, stated = FAMILIES[said.family], said.stated_prior()
    choices = [_OTHER_BASE] * (len(family.bases) > 1)
    choices += [_BRMS, "Gamma", "Log-normal"] * (family.is_unbounded) + ["Beta"]
    priors: list[tuple[str, Prior]] = [(f"PC, {stated.base.title} base", stated)]
    left, right = st.columns([2, 3], gap="large")
    with left:
        chosen = st.pills(
            "Compare your statement's prior with",
            choices,
            selection_mode="multi",
            wrap=True,
            default=choices[:1],
            key=f"prior.rivals.{family.name}",
            persist_state="session",
        )
        for choice in chosen:
            with st.container(border=True):
                try:
                    name, rival = _rival(said, choice)
                    priors.append((name, prior := rival.prior()))
                except InputError as error:
                    st.warning(plain(error))
                    continue
                chance = percent(prior.chance_of(said.statement))
                with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                    st.markdown(f"**{plain(name)}** gives your stated event {chance}.", width="stretch")
                    st.button(
                        "In use" if rival == said else "Use",
                        key=f"prior.use.{choice}",
                        disabled=rival == said,
                        on_click=edit,
                        args=("comparison", lambda _, rival=rival: rival),
                    )
        state.show_messages("comparison")
    with right:
        overlay(priors, "comparison")
