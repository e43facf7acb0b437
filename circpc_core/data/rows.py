"""What a row is, and why."""

from dataclasses import dataclass
from typing import Any

from circpc_core.data.options import ROWS, counted, listed

STATED, ALIKE = "as stated", "because neighbouring rows are alike"


@dataclass(frozen=True)
class Design:
    """The columns that hold the `subject`, the `time` and the `station`. `is_series` is None until it is judged."""

    subject: str | None = None
    time: str | None = None
    station: str | None = None
    is_series: bool | None = None
    why_subject: str = ""
    why_series: str = ""
    subjects: int = 0

    @property
    def series_phrase(self) -> str:
        order = listed([self.time]) if self.time else "the file"
        return f"a series in the order of {order}" + f" within each {listed([self.station])}" * bool(
            self.station
        )

    @property
    def subjects_phrase(self) -> str:
        where = f" in {listed([self.subject])}" * bool(self.subject)
        return f"repeated measures on {counted(self.subjects, 'subject')}{where}"

    def explain(self) -> str:
        if self.subjects:
            series = f" Each subject's rows are {self.series_phrase}, {self.why_series}." * bool(
                self.is_series
            )
            return f"Rows are {self.subjects_phrase}, {self.why_subject or STATED}.{series}"
        if self.is_series:
            return f"Rows are {self.series_phrase}, {self.why_series}."
        reasons = ", and ".join(dict.fromkeys(filter(None, [self.why_subject, self.why_series])))
        return f"Rows are independent, {reasons or 'since nothing in the data links them'}."

    def to_dict(self) -> dict[str, Any]:
        return {
            "rows": "subjects" if self.subjects else "series" if self.is_series else "independent",
            "subject": self.subject,
            "subjects": self.subjects or None,
            "series": (self.time or ROWS) if self.is_series else None,
            "station": self.station if self.is_series else None,
            "explanation": self.explain(),
        }
