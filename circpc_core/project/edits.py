"""Changes to a prior or a project that keep as much as they can of what was said."""

import math
from dataclasses import replace

from circpc_core.errors import InputError
from circpc_core.families import FAMILIES
from circpc_core.priors.pc import alpha_limits, default_threshold
from circpc_core.priors.scales import Statement, scale_named
from circpc_core.project.choices import ModelChoices
from circpc_core.project.data_file import MAIN, DataFile
from circpc_core.project.elicitation import Elicitation, Expert, Judgement
from circpc_core.project.file import Project


def _restated(said: Elicitation, statement: Statement, share: float) -> Judgement:
    """To four figures, unless rounding would carry U out of its range."""
    scale, family = statement.scale, FAMILIES[said.family]
    size, (low, high) = scale.unit_size(said.convention), scale.limits(family)
    rounded = float(f"{statement.u / size:.4g}")
    shown = rounded if low < rounded * size < high else statement.u / size
    return Judgement(scale.name, alpha=round(statement.alpha, 15), share=share).at(shown, said.convention)


def on_scale(said: Elicitation, name: str, share: float | None = None) -> Elicitation:
    """The same belief, stated on another scale."""
    share = said.judgement.share if share is None else share
    translated = said.statement.translated(FAMILIES[said.family], scale_named(name, share))
    return replace(said, judgement=_restated(said, translated, share))


def in_family(said: Elicitation, name: str) -> tuple[Elicitation, str]:
    """The same statement about another family, and a notice if U had to move."""
    family = FAMILIES[name]
    if not said.statement.scale.suits(family):
        said = on_scale(said, "resultant")
    alike = (base for base in family.bases.values() if base.is_uniform == (said.base == "uniform"))
    said = replace(said, family=name, base=next(alike, family.bases["uniform"]).name)
    try:
        said.statement.threshold(family)
    except InputError:
        old = said.statement
        new = replace(old, u=default_threshold(family, old.scale))
        notice = (
            f"The {family.title} cannot reach {old.scale.format(old.u, said.convention)}, so U has moved."
        )
        return replace(said, judgement=_restated(said, new, said.judgement.share)), notice
    return said, ""


def made_meetable(said: Elicitation) -> tuple[Elicitation, str]:
    """With α moved to the nearest value that some λ meets, and a notice if it had to be."""
    family, statement = FAMILIES[said.family], said.statement
    limits = alpha_limits(family.bases[said.base], statement.scale, statement.threshold(family))
    low, high = map(float, limits)
    if low < statement.alpha < high:
        return said, ""
    room = (high - low) / 2
    nearest = math.floor(low * 100 + 1.01) / 100 if low else math.ceil(high * 100 - 1.01) / 100
    alpha = nearest if low < nearest < high else low + room
    bound = f"above {low:.3f}" if low else f"below {high:.3f}"
    notice = (
        f"No {family.title} prior on this base has {statement}. For this U, α must be {bound}, "
        f"so it is now {alpha:.4g}."
    )
    return replace(said, judgement=replace(said.judgement, alpha=alpha)), notice


def with_judgement(said: Elicitation, name: str, judgement: Judgement) -> Elicitation:
    """Add a judgement to the expert of this name, who may be new."""
    name = " ".join(name.split())
    judgement.statement(said.convention).threshold(FAMILIES[said.family])
    for index, expert in enumerate(said.experts):
        if expert.name.casefold() == name.casefold():
            return with_expert(said, index, replace(expert, judgements=(*expert.judgements, judgement)))
    return replace(said, experts=(*said.experts, Expert(name, (judgement,))))


def with_expert(said: Elicitation, index: int, expert: Expert | None) -> Elicitation:
    """Replace or remove an expert. A pool with nobody left gives way to the single statement."""
    experts = (*said.experts[:index], *([expert] if expert else []), *said.experts[index + 1 :])
    emptied = said.kind == "experts" and not experts
    return replace(said, experts=experts, kind="statement" if emptied else said.kind)


def without_judgement(said: Elicitation, index: int, place: int) -> Elicitation:
    expert = said.experts[index]
    rest = expert.judgements[:place] + expert.judgements[place + 1 :]
    return with_expert(said, index, replace(expert, judgements=rest) if rest else None)


def _without_labels(project: Project) -> Project:
    rate = project.learning_rate
    return replace(
        project,
        learning_rate=replace(rate, group=None, hold_out=None if rate.hold_out == "group" else rate.hold_out),
        two_sources=replace(project.two_sources, trusted=None, suspect=None),
    )


def with_file(project: Project, role: str, file: DataFile) -> Project:
    """The same file, read another way. Groups that were chosen by label may then be gone."""
    old, new = project.file(role).reading, file.reading
    regroups = role == MAIN and (old.by, old.where) != (new.by, new.where)
    return replace(_without_labels(project) if regroups else project, files=project.files | {role: file})


def _model_for(project: Project, file: DataFile) -> ModelChoices:
    """An example opens with its own model, unless a link brought terms before there was any file."""
    old, was = project.model, project.file().example
    # The model that came with the last example is no choice of the user's.
    if was and old.name == was.modes:
        old = replace(old, name=None)
    if was and file.example is not was:
        old = replace(old, mean=(), concentration=(), sizes=tuple(own for own in old.sizes if not own.term))
    kept = ModelChoices(old.name, mean=old.mean, concentration=old.concentration, sizes=old.sizes)
    if not (example := file.example) or (project.data_name is None and old.used_terms):
        return kept
    mean = tuple((column,) for column in example.mean)
    name = example.modes or (None if mean and old.name not in FAMILIES else old.name)
    return replace(kept, name=name, pooled=bool(mean), mean=mean, concentration=())


def with_new_file(project: Project, role: str, file: DataFile) -> Project:
    """What was learned from the old data says nothing about new ones."""
    if role != MAIN:
        return with_file(project, role, file)
    project = _without_labels(project)
    sources = project.two_sources
    return replace(
        project,
        files={own: kept for own, kept in project.files.items() if own != "held-out"} | {MAIN: file},
        model=_model_for(project, file),
        learning_rate=replace(project.learning_rate, hold_out=None),
        two_sources=sources if sources.kind == "files" else replace(sources, kind=None),
        predicted=(),
        reported=("sensitivity",) if project.has_grid else (),
    )
