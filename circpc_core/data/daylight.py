"""Where day and night lie on a sample's clock."""

from dataclasses import dataclass
from typing import Any

from circpc_core.angles import TAU


@dataclass(frozen=True)
class Daylight:
    """Day runs from `sunrise` to `sunset`, in radians on the sample's circle, and may cross zero.

    In sun time these hold for every record. In clock time they are the means over the records.
    `sentence` says which, and for what place.
    """

    sunrise: float
    sunset: float
    is_sun_time: bool
    sentence: str

    def to_dict(self) -> dict[str, Any]:
        hours = {"sunrise": self.sunrise * 24 / TAU, "sunset": self.sunset * 24 / TAU}
        return hours | {"sun_time": self.is_sun_time, "explanation": self.sentence}
