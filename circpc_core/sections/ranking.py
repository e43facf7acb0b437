"""Which model describes the data best?"""

from functools import partial

from circpc_core.analysis.compare import Comparison
from circpc_core.data.sample import Sample
from circpc_core.figures.comparison import ranking_figure
from circpc_core.figures.rose import rose_of_models
from circpc_core.sections import tables
from circpc_core.sections.files import as_csv
from circpc_core.sections.section import Section

RANKING = "Comparison of models"


def _units(sample: Sample) -> str:
    units = "blocks of time" if sample.subjects is None else "subjects"
    return f"Standard errors are over {units}." * sample.has_dependent_rows


def ranking_section(comparison: Comparison) -> Section:
    return Section(
        RANKING,
        [comparison.explain(), *comparison.notes, _units(comparison.best.sample)],
        [tables.ranking_table(comparison)],
        [partial(draw, comparison) for draw in (rose_of_models, ranking_figure)],
        comparison.warnings,
        help=tables.SCORES_HELP,
        downloads=[as_csv("Ranking", "models", lambda: comparison.table)],
        fields=comparison.to_dict,
    )
