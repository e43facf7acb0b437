"""Bayesian analysis of angles with penalised-complexity priors."""

from circpc_core.analysis.activity import activity
from circpc_core.analysis.checks import check
from circpc_core.analysis.compare import compare, compare_models
from circpc_core.analysis.dropping import drop_terms
from circpc_core.analysis.fitting import allow_for_dependence, fit, fit_groups, fit_modes
from circpc_core.analysis.plane import sensitivity_plane
from circpc_core.analysis.power_scaling import power_scaling
from circpc_core.analysis.subjects import own_directions
from circpc_core.analysis.suggestions import suggest
from circpc_core.analysis.uniformity import direction_test
from circpc_core.data.examples import load_example
from circpc_core.data.reader import read, with_columns
from circpc_core.data.sample import Sample
from circpc_core.engines.stan.run import Sampling
from circpc_core.errors import CircpcError, InputError, StanError
from circpc_core.generalised.one_sample.discounts import discounts
from circpc_core.generalised.one_sample.learning import learn_rate
from circpc_core.generalised.two_sources.analysis import two_sources
from circpc_core.generalised.two_sources.example import simulated_vanes
from circpc_core.priors.direction import DirectionPrior
from circpc_core.priors.export import brms_code, pymc_code, stan_code
from circpc_core.priors.judgements import fit_judgements
from circpc_core.priors.others import beta_prior, gamma_prior, lognormal_prior
from circpc_core.priors.pc import pc_prior
from circpc_core.priors.pool import pool
from circpc_core.priors.sizes import bend_prior, ratio_prior, turn_prior
from circpc_core.priors.wording import methods_paragraph
from circpc_core.project.export import export_code
from circpc_core.project.file import load_project
from circpc_core.report.writing import write_report

__all__ = [
    "CircpcError",
    "DirectionPrior",
    "InputError",
    "Sample",
    "Sampling",
    "StanError",
    "activity",
    "allow_for_dependence",
    "bend_prior",
    "beta_prior",
    "brms_code",
    "check",
    "compare",
    "compare_models",
    "direction_test",
    "discounts",
    "drop_terms",
    "export_code",
    "fit",
    "fit_groups",
    "fit_judgements",
    "fit_modes",
    "gamma_prior",
    "learn_rate",
    "load_example",
    "load_project",
    "lognormal_prior",
    "methods_paragraph",
    "own_directions",
    "pc_prior",
    "pool",
    "power_scaling",
    "pymc_code",
    "ratio_prior",
    "read",
    "sensitivity_plane",
    "simulated_vanes",
    "stan_code",
    "suggest",
    "turn_prior",
    "two_sources",
    "with_columns",
    "write_report",
]
