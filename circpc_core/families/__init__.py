"""Families of circular distributions, one to a file."""

from circpc_core.families.cardioid import CARDIOID
from circpc_core.families.family import Base, Family
from circpc_core.families.von_mises import VON_MISES
from circpc_core.families.wrapped_cauchy import WRAPPED_CAUCHY

FAMILIES: dict[str, Family] = {family.name: family for family in (VON_MISES, WRAPPED_CAUCHY, CARDIOID)}

__all__ = ["CARDIOID", "FAMILIES", "VON_MISES", "WRAPPED_CAUCHY", "Base", "Family"]
