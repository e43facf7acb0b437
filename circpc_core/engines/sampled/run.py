"""What a sampler can say of the draws that it made."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from circpc_core.angles import Floats


class Run(Protocol):
    @property
    def engine(self) -> str: ...

    @property
    def chains(self) -> int: ...

    @property
    def steps(self) -> dict[str, np.ndarray]:
        """What was recorded at each step, shaped (chain, draw), under ArviZ's names."""

    def diagnostics(self, parameters: Mapping[str, Floats]) -> dict[str, Any]:
        """From each free parameter's draws, with no seam running through them."""

    def warnings(self, diagnostics: Mapping[str, Any], remedy: str) -> list[str]: ...

    def mcse(self, values: Floats) -> float:
        """The Monte Carlo error of the mean of one value a draw."""
