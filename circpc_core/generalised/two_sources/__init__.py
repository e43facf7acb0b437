"""Semi-modular inference: a direction shared by a trusted sample and a suspect one with an unknown offset."""

from circpc_core.generalised.two_sources.analysis import TwoSources, two_sources
from circpc_core.generalised.two_sources.estimates import Estimate
from circpc_core.generalised.two_sources.example import simulated_vanes
from circpc_core.generalised.two_sources.stages import METHODS

__all__ = ["METHODS", "Estimate", "TwoSources", "simulated_vanes", "two_sources"]
