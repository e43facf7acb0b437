"""Allowing for serial dependence, by tempering the likelihood down to the effective sample size."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from circpc_core.analysis.fit import Fit
from circpc_core.analysis.fitted import Parametric
from circpc_core.data.angles.patterns import effective_rate
from circpc_core.engines.progress import Progress, silent

F = TypeVar("F", bound=Parametric)
F_co = TypeVar("F_co", bound=Parametric, covariant=True)


@dataclass(frozen=True)
class Allowance(Generic[F_co]):
    """A fit that takes the rows as independent, and a wider one if they are not."""

    independent: F_co
    widened: F_co | None

    @property
    def leading(self) -> F_co:
        return self.widened or self.independent

    def named(self) -> dict[str, Parametric]:
        """The fits to show side by side, the one to read first. Stan's has the exact one beside it."""
        fit, caveat = self.independent, ", if independent" if self.widened else ""
        fits: dict[str, Parametric] = {"Widened": self.widened} if self.widened else {}
        if isinstance(fit, Fit):
            fits[f"Exact{caveat}"] = fit.without_stan()
        return fits | ({f"Stan{caveat}": fit} if fit.engine == "stan" else {})

    def curves(self) -> dict[str, Fit]:
        """The single-mode posteriors to draw, by their names in a legend."""
        both = {"Posterior": self.leading} | ({"If independent": self.independent} if self.widened else {})
        return {name: fit.without_stan() for name, fit in both.items() if isinstance(fit, Fit)}

    @property
    def notice(self) -> str:
        if self.widened is None:
            return ""
        n = self.widened.sample.n
        return (
            f"Neighbouring rows resemble each other, so these {n:,} angles are worth about "
            f"{float(f'{self.widened.eta * n:.2g}'):,.0f} independent ones. The intervals are widened to match."
        )

    def to_dict(self) -> dict[str, Any]:
        """The independent fit's fields, after `serial_dependence`, which holds the widened ones."""
        found = None
        if self.widened is not None:
            fields = self.widened.to_dict()
            wanted = (
                "eta",
                "direction",
                "concentration",
                "boundary_probability",
                "log_bayes_factor",
                "components",
            )
            found = {name: fields[name] for name in wanted if name in fields}
            found |= {"effective_n": self.widened.eta * self.widened.sample.n, "notice": self.notice}
        return {"serial_dependence": found} | self.independent.to_dict()


def allow_for_dependence(fit: F, progress: Progress = silent) -> Allowance[F]:
    """A fit whose learning rate was chosen already is left as it is."""
    rate = effective_rate(fit.sample) if fit.is_ordinary else 1
    return Allowance(fit, fit.tempered(rate, progress) if rate < 1 else None)
