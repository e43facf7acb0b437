"""The Two sources page's settings and results."""

import math
from dataclasses import asdict, dataclass

import plotly.graph_objects as go
import streamlit as st

from circpc_core.analysis import words
from circpc_core.angles import Convention
from circpc_core.engines.progress import Progress
from circpc_core.figures import two_sources as figures
from circpc_core.generalised.calibration import TARGETS
from circpc_core.generalised.two_sources import METHODS, TwoSources, example, two_sources, wording
from circpc_core.generalised.two_sources.stages import MOST_OFFSET_KAPPA
from circpc_core.priors.direction import DirectionPrior
from circpc_core.priors.prior import Prior
from circpc_core.ui.server import jobs
from circpc_core.ui.text import plain
from circpc_core.ui.two_sources_data import Pair
from circpc_core.ui.widgets import chart, download_csv, show_warnings, text_table

_ABOUT_METHODS = {
    "eta": "Each suspect angle counts for η of one.",
    "gamma": "All that the suspect source says, after allowing for its offset, counts for γ.",
    "eta-beta": "As η-SMI, and a β above 1 also discounts outlying suspect angles.",
}


@dataclass(frozen=True)
class Settings:
    """The keywords of `two_sources`."""

    offset_kappa: float
    method: str
    eta: float | None
    gamma: float | None
    beta: float | None
    target: str | None
    seed: int


def _offset_kappa(convention: Convention, simulated: bool) -> float:
    as_kappa = st.session_state.get("two.as_kappa")
    start = example.OFFSET_LIMIT if simulated else 15.0
    if as_kappa:
        kappa = st.number_input(
            "The offset's concentration K",
            0.0,
            MOST_OFFSET_KAPPA,
            50.0,
            10.0,
            "%g",
            key="two.kappa",
            persist_state="session",
        )
        st.caption(f"Within ±{convention.format_width(wording.offset_limit(kappa))} with 90% probability.")
    else:
        usual = float(f"{float(convention.width(math.radians(start))):.2g}")
        limit = st.number_input(
            f"You expect an offset within ± ({convention.suffix.strip() or 'unit'})",
            convention.span / 36_000,
            0.44 * convention.span,
            usual,
            10.0 ** math.floor(math.log10(usual / 2)),
            "%g",
            key=f"two.limit.{convention.unit}.{convention.span}.{simulated}",
            persist_state="session",
            help="With 90% probability, before seeing these data. The tighter it is, the more the suspect source "
            "can say, and the more harm it can do.",
        )
        kappa = DirectionPrior.within(0, 2 * limit / float(convention.width(1))).kappa
        st.caption(f"The offset's prior is von Mises(0, K = {words.number(kappa)}).")
    return kappa


def _learned_or_fixed(symbol: str, low: float, high: float, usual: float) -> float | None:
    if not st.toggle(f"Fix {symbol} yourself", key=f"two.fix.{symbol}", persist_state="session"):
        return None
    return st.number_input(
        symbol, low, high, usual, 0.05, "%g", key=f"two.value.{symbol}", persist_state="session"
    )


def choose_settings(convention: Convention, simulated: bool) -> Settings:
    offset, how, more = st.columns([3, 4, 3], gap="medium")
    with offset:
        kappa = _offset_kappa(convention, simulated)
    with how:
        method = st.segmented_control(
            "Method",
            list(METHODS),
            default="eta",
            required=True,
            format_func=METHODS.__getitem__,
            key="two.method",
            persist_state="session",
            help="Semi-modular inference (SMI) runs from the cut, at 0, to Bayes, at 1.",
        )
        st.caption(_ABOUT_METHODS[method])
    with more:
        rate = _learned_or_fixed("γ" if method == "gamma" else "η", 0.0, 1.0, 0.5)
        beta = _learned_or_fixed("β", 1 / 3, 4.0, 1.5) if method == "eta-beta" else None
        with st.popover("More settings", icon=":material/settings:"):
            target = st.radio(
                "Learn the rate for",
                [None, *TARGETS],
                format_func=lambda name: (
                    f"{TARGETS[name].capitalize()} ({name})" if name else "What suits the data"
                ),
                key="two.target",
                persist_state="session",
            )
            seed = st.number_input("Seed of the split", 0, 2**30, 1, key="two.seed", persist_state="session")
            st.toggle("State the offset's prior as K", key="two.as_kappa", persist_state="session")
    eta, gamma = (None, rate) if method == "gamma" else (rate, None)
    return Settings(kappa, method, eta, gamma, beta, target, seed)


@dataclass(frozen=True)
class Shown:
    """A result, with everything about it that is slow to work out."""

    result: TwoSources
    slider: go.Figure
    rose: go.Figure
    warnings: list[str]


def analyse(pair: Pair, prior: Prior, settings: Settings) -> Shown | None:
    def work(progress: Progress) -> Shown:
        result = two_sources(*pair, prior=prior, progress=progress, **asdict(settings))
        result.to_dict()
        return Shown(
            result, figures.slider_figure(result.leading), figures.sources_rose(*pair), result.warnings
        )

    return jobs.background("two sources", (pair, prior, settings), "exact", work)


def _learning(result: TwoSources) -> None:
    st.subheader("How far to trust the suspect source")
    st.write(plain(wording.learning(result)))
    for name, marginal in (result.calibration.posterior.marginals if result.calibration else {}).items():
        chart(figures.rate_figure(marginal), f"two.rate.{name}")
    for note in wording.notes(result):
        st.caption(plain(note))
    if result.in_blocks or result.rate_name in result.fixed:
        return
    wanted = st.toggle("Try four other splits", key="two.splits", persist_state="session")
    if wanted and (
        rates := jobs.background(
            "two sources splits", result, "exact", lambda p: result.over_splits(progress=p)
        )
    ):
        convention = result.convention
        means = [words.direction_text(fit.direction, convention)[0] for fit in result.at(rates)]
        pairs = ", ".join(f"{rate:.2g} ({mean})" for rate, mean in zip(rates, means, strict=True))
        st.write(plain(f"Over five splits, the rate and the shared {words.noun(convention)} are: {pairs}."))


def _sources(shown: Shown) -> None:
    st.subheader("The two sources")
    chart(shown.rose, "two.rose")
    symbol = shown.result.stages.trusted.prior.family.symbol
    for role, found in shown.result.leading.fit.concentrations.items():
        if found:
            _, median, interval = words.interval_text(found)
            st.caption(f"The {role} source's concentration {symbol} is about {median} ({interval}).")
        else:
            st.caption(f"The {role} angles fall in too few bins to bound their concentration.")


def show(shown: Shown) -> None:
    result, leading = shown.result, shown.result.leading
    st.markdown(f"**{plain(result.explain())}**")
    if result.widened:
        st.info(wording.dependence(leading), icon=":material/timeline:")
    show_warnings(shown.warnings)
    chart(shown.slider, "two.slider")
    text_table(wording.table(leading))
    if result.widened:
        with st.expander("If the rows were independent"):
            text_table(wording.table(result))
    left, right = st.columns([3, 2], gap="large")
    with left:
        _learning(leading)
    with right:
        _sources(shown)
    download_csv("Every position of the slider", "two-sources", leading.path_table)
