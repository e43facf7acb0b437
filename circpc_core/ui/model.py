"""The model that the Fit, Checks and Report pages share, and its fit to the current data."""

import streamlit as st

from circpc_core.analysis.dependence import Allowance, allow_for_dependence
from circpc_core.analysis.fit import Fit, fit
from circpc_core.analysis.fitted import Parametric
from circpc_core.analysis.models import MODELS, carry, family_of
from circpc_core.analysis.modes import fit_modes
from circpc_core.data.angles.patterns import effective_rate
from circpc_core.data.sample import Sample
from circpc_core.engines.progress import Progress
from circpc_core.families import FAMILIES
from circpc_core.priors.prior import Prior
from circpc_core.ui import state
from circpc_core.ui.server import jobs
from circpc_core.ui.text import plain


def model_name() -> str:
    """The prior's own family, unless another model has been chosen since that family was."""
    own = state.prior().family.name
    family, chosen = st.session_state.get("model", (own, own))
    return chosen if family == own else own


def choose_model(name: str) -> None:
    st.session_state["model"] = (state.prior().family.name, name)


def _carried() -> tuple[Prior, str]:
    prior, family = state.prior(), family_of(model_name())
    return state.remembered("carried", (prior, family), lambda: carry(prior, family))


def single_prior() -> Prior:
    """The visitor's prior, carried to the current model's family."""
    return _carried()[0]


def adopt_rate(eta: float, beta: float = 1.0) -> None:
    """Use this generalised posterior for the current data and single-mode prior, until either changes."""
    state.kept_with_sample()["rate"] = (single_prior(), eta, beta)
    if model_name() not in FAMILIES:
        choose_model(single_prior().family.name)


def adopted_rate() -> tuple[float, float]:
    prior, eta, beta = state.kept_with_sample().get("rate", (None, 1.0, 1.0))
    return (eta, beta) if prior == single_prior() and model_name() in FAMILIES else (1.0, 1.0)


def effective_rate_of(sample: Sample) -> float:
    return state.remembered("effective_rate", (), lambda: effective_rate(sample))


def describe_inputs(sample: Sample) -> None:
    """One line on the data and the prior behind a page's results."""
    source, (prior, note) = sample.provenance, _carried()
    dropped = f", {sum(source.dropped.values()):,} dropped" if any(source.dropped.values()) else ""
    expecting = ", with an expected direction" if prior.direction.kappa else ""
    st.caption(
        f"**Data:** {plain(source.source)}, {plain(source.column)}, {sample.n:,} used{dropped}. "
        f"**Prior:** {plain(prior.family.title)}, {plain(prior.label)}{expecting}. {plain(note)}"
    )


def model_choice(families_only: bool = False) -> None:
    names = list(FAMILIES if families_only else MODELS)
    key = f"model_choice_{families_only}"
    current = model_name() if model_name() in names else family_of(model_name()).name
    if st.session_state.get(key) != current:
        st.session_state[key] = current
    st.selectbox(
        "Model",
        names,
        format_func=MODELS.__getitem__,
        key=key,
        on_change=lambda: choose_model(st.session_state[key]),
        width=340,
        help="Your statement about concentration carries over to whichever model you choose.",
    )


def _current_fit(sample: Sample) -> Allowance[Parametric] | None:
    """Exact for one mode. A mixture needs Stan, and is None, with its progress drawn, until that is done."""
    name, prior, (eta, beta) = model_name(), single_prior(), adopted_rate()
    if name not in FAMILIES:

        def work(progress: Progress) -> Allowance[Parametric]:
            return allow_for_dependence(fit_modes(sample, prior, name, progress=progress), progress)

        return jobs.background("modes", (sample, prior, name), "stan", work)
    if (eta, beta) != (1, 1):
        with st.container(horizontal=True, vertical_alignment="center"):
            loss = f" and β = {beta:.3g}" if beta != 1 else ""
            st.info(
                f"This is generalised Bayes, with the learning rate η = {eta:.3g}{loss}.",
                icon=":material/speed:",
            )
            st.button("Back to ordinary Bayes", on_click=adopt_rate, args=(1.0,))
    return state.remembered(
        "fit",
        (prior, eta, beta),
        lambda: allow_for_dependence(fit(sample, prior, "exact", eta=eta, beta=beta)),
    )


def chosen_fit(sample: Sample) -> Allowance[Parametric]:
    """Draw the inputs and the choice of model. The page stops here until there is a fit."""
    describe_inputs(sample)
    model_choice()
    result = _current_fit(sample)
    if result is None:
        st.stop()
    return result


def stan_twin(exact: Fit) -> Fit | None:
    """The same fit by NUTS, in the background."""

    def work(progress: Progress) -> Fit:
        sampled = exact.with_stan(progress=progress)
        progress("Scoring", None)
        sampled.to_dict()
        return sampled

    return jobs.background("stan", exact, "stan", work)
