"""One analysis as a reader sees it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd
import plotly.graph_objects as go


class Download(NamedTuple):
    label: str
    file_name: str
    content: Callable[[], bytes]


@dataclass(frozen=True, eq=False)
class Section:
    """All text is plain, and may hold a user's own; only `help` is Markdown. Table cells are strings.

    Figures, downloads and JSON fields are made when asked for, since each reader wants only some of them.
    """

    title: str
    # The finding, which leads.
    sentences: Sequence[str] = ()
    tables: Sequence[pd.DataFrame] = ()
    drawings: Sequence[Callable[[], go.Figure]] = ()
    warnings: Sequence[str] = ()
    # Small print.
    notes: Sequence[str] = ()
    help: str = ""
    downloads: Sequence[Download] = ()
    fields: Callable[[], dict[str, Any]] = dict
    # "passes", "borderline" or "fails", for a check.
    outcome: str = ""
    parts: Sequence["Section"] = ()

    @property
    def text(self) -> str:
        return " ".join(filter(None, self.sentences))

    @cached_property
    def figures(self) -> list[go.Figure]:
        """Shared by every reader, so copy one before changing it."""
        return [draw() for draw in self.drawings]

    def walk(self) -> Iterator["Section"]:
        yield self
        for part in self.parts:
            yield from part.walk()
