"""What a prior on a concentration is about: all the angles, those of one subject, or subjects' own directions."""

from dataclasses import dataclass

from circpc_core.angles import Convention


def noun(convention: Convention) -> str:
    """What these data's angles are."""
    if convention.axial:
        return "axis"
    return {"hours": "time", "months": "date", "day-of-year": "date"}.get(convention.unit, "direction")


@dataclass(frozen=True)
class Tier:
    """The words that tell one prior from another. The mathematics is the same in every tier."""

    title: str = ""
    is_between: bool = False

    def spelled(self, text: str) -> str:
        """Between subjects, the von Mises concentration is called τ."""
        return text.replace("κ", "τ") if self.is_between else text

    def members(self, convention: Convention) -> str:
        """What is more or less concentrated."""
        if not self.is_between:
            return "observations of one subject" if self.title else "observations"
        own = {"axis": "axes", "direction": "directions"}.get(word := noun(convention), f"mean {word}s")
        return f"subjects' own {own}"

    def whose(self, convention: Convention) -> str:
        """Follows the name of a quantity."""
        return (
            f" of {self.members(convention)}" if self.is_between else " within a subject" * bool(self.title)
        )

    def boundary(self, convention: Convention) -> str:
        """What a concentration of zero means."""
        if self.is_between:
            return f"no common {noun(convention)}"
        return "no direction within a subject" if self.title else "no direction at all"


ALL_ANGLES = Tier()
WITHIN_A_SUBJECT = Tier("Within a subject")
BETWEEN_SUBJECTS = Tier("Between subjects", is_between=True)
