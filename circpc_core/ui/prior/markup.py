"""A table and a histogram in plain HTML. They follow every drag, and repaint far faster than charts do."""

import html
from collections.abc import Sequence

import streamlit as st

from circpc_core.angles import Floats
from circpc_core.figures.style import GRID, PRIOR, tint

_TABLE_STYLE = f"""<style>
.prior-table {{ overflow-x: auto; font-size: 0.875rem; font-variant-numeric: tabular-nums; }}
.prior-table table {{ width: 100%; border-collapse: collapse; }}
.prior-table :is(td, th) {{ padding: 0.5rem 0 0.5rem 0.6rem; border-bottom: 1px solid {GRID}; text-align: right; }}
.prior-table :is(td, th):first-child {{ padding-left: 0; text-align: left; }}
.prior-table th {{ font-weight: 600; }}
</style>"""

_HISTOGRAM_STYLE = f"""<style>
.prior-histogram {{ display: grid; grid-template-columns: auto auto 1fr; gap: 0.2rem 0.4rem; font-size: 12px; }}
.prior-histogram span {{ opacity: 0.7; text-align: center; }}
.prior-histogram > span:first-child {{ writing-mode: vertical-rl; rotate: 180deg; }}
.prior-histogram > div {{ display: flex; justify-content: space-between; }}
.prior-histogram .up {{ flex-direction: column; align-items: end; margin: -0.5em 0; line-height: 1; }}
.prior-histogram .bars {{ height: 175px; align-items: end; gap: 1px; border-bottom: 1px solid {GRID};
  background: linear-gradient({GRID} 1px, transparent 0) 0 0 / 100% 50%; }}
.prior-histogram .bars i {{ flex: 1; background: {tint(PRIOR, 0.7)}; }}
.prior-histogram .along {{ grid-column: 3; }}
.prior-histogram .along span {{ display: flex; width: 0; justify-content: center; }}
</style>"""


def table(rows: Sequence[Sequence[str]]) -> None:
    """A header and rows of text."""
    cells = [[html.escape(cell) for cell in row] for row in rows]
    head = "".join(f"<th>{cell}</th>" for cell in cells[0])
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in cells[1:])
    st.html(f'{_TABLE_STYLE}<div class="prior-table"><table><tr>{head}</tr>{body}</table></div>')


def histogram(probabilities: Floats, edges: Floats, title: str) -> None:
    top = next((share for share in (0.04, 0.1, 0.2, 0.3, 0.4, 0.6) if share >= probabilities.max()), 1.0)
    bars = "".join(
        f'<i style="height:{p / top:.1%}" title="{low:.3g} to {high:.3g}: {p:.1%}"></i>'
        for p, low, high in zip(probabilities, edges, edges[1:], strict=False)
    )
    up = "".join(f"<span>{share:.0%}</span>" for share in (top, top / 2, 0))
    along = "".join(f"<span>{edge:.3g}</span>" for edge in edges[:: len(probabilities) // 5])
    st.html(
        f'{_HISTOGRAM_STYLE}<div class="prior-histogram" role="img" aria-label="{html.escape(title)}" '
        f'style="padding-right:0.5em"><span>Probability</span><div class="up">{up}</div><div class="bars">{bars}</div>'
        f'<div class="along">{along}</div><span class="along">{html.escape(title)}</span></div>'
    )
