"""The options that state the prior between subjects. They are the main prior's, under other names."""

import re
from dataclasses import dataclass
from typing import Annotated

from circpc_core.angles import Convention
from circpc_core.cli.prior_choices import PriorChoices, option
from circpc_core.errors import InputError
from circpc_core.priors.prior import Prior
from circpc_core.project.elicitation import Agreement

_OPTION = re.compile(r"--(?=(?:scale|u|alpha|rate|share|boundary)\b)")


@dataclass(frozen=True)
class BetweenChoices:
    choices: PriorChoices

    @property
    def typed(self) -> str:
        """The options that were given, by name."""
        return ", ".join(
            f"--between-{name}" for name, value in vars(self.choices).items() if value is not None
        )

    def prior(self, saved: Agreement | None, convention: Convention) -> Prior:
        """What was left out comes from the `saved` statement, or else from the usual one."""
        try:
            if "," in f"{self.choices.u}{self.choices.alpha}{self.choices.rate}":
                raise InputError("Give one value for each option, with a point for decimals.")
            return self.choices.priors((saved or Agreement()).elicitation(convention))[0][0]
        except InputError as error:
            raise InputError(
                f"In the prior between subjects: {_OPTION.sub('--between-', str(error))}"
            ) from None


def between_options(
    between_scale: Annotated[
        str | None, option("NAME", "As --scale, for how closely subjects' own directions agree.")
    ] = None,
    between_u: Annotated[str | None, option("VALUE", "As --u, between subjects; ψ = 0.5 by default.")] = None,
    between_alpha: Annotated[str | None, option("P", "As --alpha, between subjects; 0.5 by default.")] = None,
    between_rate: Annotated[str | None, option("VALUE", "λ between subjects, in place of its alpha.")] = None,
    between_share: Annotated[
        float | None, option("P", "The share of subjects that the arc holds; 0.9 by default.")
    ] = None,
    between_boundary: Annotated[
        str | None, option("keep|condition", "Keep the mass on no common direction (default), or drop it.")
    ] = None,
) -> BetweenChoices:
    return BetweenChoices(
        PriorChoices(**{name.removeprefix("between_"): own for name, own in locals().items()})
    )
