"""The editable grid of priors on the Sensitivity page."""

import pandas as pd
import streamlit as st

from circpc_core.errors import InputError
from circpc_core.families import VON_MISES, Family
from circpc_core.priors.numbers import parse_number
from circpc_core.priors.pc import pc_prior
from circpc_core.priors.prior import Prior
from circpc_core.priors.scales import SCALES
from circpc_core.ui.text import show_error

MOST_ROWS = 24


def _default_rows(family: Family) -> pd.DataFrame:
    if family is VON_MISES:
        rows = [(base, "spread", u, 0.5) for base in family.bases for u in ("pi", "pi/2", "pi/4")]
    else:
        thresholds = [f"{share * family.largest_resultant:g}" for share in (0.2, 0.5, 0.7)]
        rows = [(base, "resultant", u, 0.25) for base in family.bases for u in thresholds]
    return pd.DataFrame(rows, columns=["base", "scale", "u", "alpha"])


def _edited_rows(family: Family) -> pd.DataFrame:
    # An editor forgets its edits on leaving the page, so it restarts from the rows as they were last seen.
    editor, start, latest = (f"grid_{part}_{family.name}" for part in ("editor", "start", "latest"))
    if editor not in st.session_state:
        st.session_state[start] = st.session_state.get(latest, _default_rows(family)).reset_index(drop=True)
    scales = [name for name, scale in SCALES.items() if scale.suits(family)]
    columns = st.column_config
    st.session_state[latest] = st.data_editor(
        st.session_state[start],
        key=editor,
        num_rows="dynamic",
        hide_index=True,
        column_config={
            "base": columns.SelectboxColumn("Base model", options=list(family.bases), default="uniform"),
            "scale": columns.SelectboxColumn("Scale", options=scales, default="resultant"),
            "u": columns.TextColumn(
                "U", help="Spread is in radians and takes pi/2. SD and arc are in degrees."
            ),
            "alpha": columns.NumberColumn("α", help="The probability of exceeding U.", default=0.5),
        },
    )
    return st.session_state[latest]


def prior_grid(own: Prior) -> dict[str, Prior]:
    """The visitor's prior and every valid row's, by name. A faulty row is named, and stays to be mended."""
    family, priors = own.family, {"Yours: " + own.label: own}
    # Faults are drawn outside the expander, where they stay in view.
    with st.expander("Edit the priors compared with yours"):
        rows = _edited_rows(family)
        conditioned = len(family.bases) > 1 and st.toggle(
            f"Drop the rows' mass at {family.symbol} = 0, as the tutorial does",
            key="grid_conditioned",
            persist_state="session",
            help="Conditioning on a positive concentration changes the probability that a row states.",
        )
    for number, row in enumerate(rows.to_dict("records"), 1):
        try:
            if number > MOST_ROWS:
                raise InputError(f"The limit is {MOST_ROWS} rows. The heat map below covers every statement.")
            if any(pd.isna(cell) or cell == "" for cell in row.values()):
                raise InputError("Fill in all four cells.")
            u, boundary = parse_number(row["u"], "U"), "condition" if conditioned else "keep"
            prior = pc_prior(family.name, row["base"], row["scale"], u, row["alpha"], boundary=boundary)
            priors[prior.label] = prior.expecting(own.direction)
        except InputError as error:
            show_error(InputError(f"Row {number} is left out. {error}"))
    return priors
