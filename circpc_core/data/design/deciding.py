"""Deciding what a row is: by what the user says, then by the columns, and last by the order of the rows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from circpc_core.data import order
from circpc_core.data.angles import structure
from circpc_core.data.angles.labels import labelled
from circpc_core.data.angles.ledger import Ledger
from circpc_core.data.angles.values import TIME_UNITS
from circpc_core.data.dependence import coded, count_of, crossed
from circpc_core.data.design.columns import FEWEST_LABELS, Columns, Order
from circpc_core.data.design.evidence import NAMED, Evidence
from circpc_core.data.design.stakes import verdicts
from circpc_core.data.options import NONE, ROWS, Question, ReadOptions, counted, listed
from circpc_core.data.rows import ALIKE, STATED, Design
from circpc_core.data.sample import Sample
from circpc_core.data.tables.table import Table
from circpc_core.data.vocabulary import names

_EVENTS = "since times of events follow one another whatever their pattern"


class Series(NamedTuple):
    """`order` is None if the rows are not one."""

    why: str = ""
    order: Order | None = None
    station: str | None = None


def _stated(table: Table, given: str | None, *words: str) -> bool:
    """Whether a choice names columns, and is not one of these words."""
    return bool(given) and (given not in words or given in table.columns)


def _lists_events(evidence: Evidence) -> bool:
    """Whether the angle is read off a time that the file gives in full, and may therefore be sorted by."""
    unit, columns = evidence.sample.convention.unit, evidence.columns
    if unit not in TIME_UNITS:
        return False
    own = set().union(*map(columns.parts_of_time, evidence.sources))
    whole = {"date", "clock"} if unit == "hours" else {"year", "month"}
    return whole <= own or whole <= set(columns.calendar)


def _orders(evidence: Evidence) -> list[Order]:
    """By the columns that speak of time."""
    columns = evidence.columns
    timed, sequence = columns.in_time(), columns.in_sequence()
    if not (timed and sequence):
        return [own for own in (timed, sequence) if own]
    if evidence.sample.convention.unit in TIME_UNITS:
        return [timed]
    is_tied = timed.ranks is not None and timed.ranks.max() + 1 < 0.9 * len(timed.ranks)
    if is_tied and "clock" not in columns.calendar:
        timed = columns.order_by(timed.columns, sequence)
    return [timed, sequence]


def _dependent_within(evidence: Evidence, by: Order, subject: str | None, level: float) -> Iterator[Series]:
    """The likeliest station is tried at this level, and any other at a stricter one."""
    stretch = evidence.stretch(by)
    for place, station in enumerate(
        [subject] if subject else evidence.stations(stretch, by.ranks is not None)
    ):
        if evidence.chance_of_series(stretch, station) < (order.CLEAR_ORDER if place else level):
            yield Series(ALIKE, by, station)


def _by_columns(evidence: Evidence, orders: list[Order], subject: str | None) -> Series:
    for place, by in enumerate(orders):
        if found := next(
            _dependent_within(evidence, by, subject, order.CLEAR_ORDER if place else NAMED), None
        ):
            stretch = evidence.stretch(by)
            is_untied = evidence.share_untied(stretch, found.station) > 0.9
            if evidence.sample.convention.unit in TIME_UNITS and not is_untied:
                return Series(_EVENTS)
            # Rows may have been numbered after they were sorted.
            in_turn = evidence.sample.angles[stretch.rows[np.argsort(stretch.times)]]
            is_numbered = is_untied and not set(by.columns) & set(evidence.columns.calendar.values())
            if is_numbered and not found.station and order.is_sorted_by_angle(in_turn):
                return Series(f"since {order.BY_ANGLE}")
            return found._replace(why="because rows close in time are alike")
    return Series(
        f"since rows close in {listed([','.join(orders[0].columns)])} are no more alike than others"
    )


def _by_rows(evidence: Evidence, subject: str | None) -> Series:
    why = ""
    for by in (Order(), *evidence.columns.by_counter()):
        for found in _dependent_within(evidence, by, subject, order.CLEAR_ORDER):
            if not (sorting := evidence.sorting(evidence.stretch(by), found.station)):
                return found
            why = why or f"since neighbours are alike only because {sorting}"
    return Series(why)


def _as_told(evidence: Evidence, by: Order, subject: str | None) -> Series:
    likeliest = subject or evidence.stations(evidence.stretch(by), by.ranks is not None)[0]
    found = next(_dependent_within(evidence, by, subject, NAMED), None)
    return Series(STATED, by, found.station if found else likeliest)


def _order_named(columns: Columns, given: str) -> Order:
    by = columns.order_by(structure.columns_named(columns.table, given, "series"))
    if by.ranks is None or by.ranks.max() < 1:
        raise Question(
            f"{listed(by.columns)} cannot put the rows in time order, since it has fewer than two times.",
            f"Give --series another column, {ROWS} or {NONE}.",
            "series",
        )
    return by


def _with_subjects(
    sample: Sample, columns: Columns, name: str, why: str, ledger: Ledger | None = None
) -> Sample:
    """Less the rows that have no subject. One subject, or one row of each, leaves no second level.

    With no `ledger` this is only a trial, which asks nothing about the labels.
    """
    told = Ledger(len(columns.rows))
    subjects = labelled(columns.cells(name), columns.options, name if ledger else None, told)
    ledger = ledger or Ledger(len(columns.table))
    ledger.warnings += told.warnings
    is_known = subjects.codes >= 0
    if not is_known.any():
        raise Question(f"Column {listed([name])} is empty.", f"Give --subject another, or {NONE}.", "subject")
    whole = replace(sample, subjects=subjects, design=replace(sample.design, subject=name, why_subject=why))
    own = whole if is_known.all() else whole.take(is_known)
    count, groups = count_of(own.subject_codes), count_of(sample.cells)
    if count == own.n or count_of(own.cells) <= groups:
        lack = (
            "one row for each subject"
            if count == own.n
            else "only one subject" + " in each group" * (groups > 1)
        )
        ledger.warnings.append(f"{listed([name])} has {lack}, so no level for subjects is fitted.")
        return replace(
            sample, design=replace(sample.design, why_subject=f"since {listed([name])} has {lack}")
        )
    ledger.drop(f"no subject in {name}", columns.rows[~is_known])
    return own if own.groups is None else replace(own, groups=own.groups.remove_unused_categories())


def _why_no_subjects(columns: Columns) -> str:
    if columns.options.subject:
        return STATED
    some = order.windows(len(columns.rows))
    named = [
        name
        for name in columns.repeated_subjects[:1]
        if 0 < columns.labels(name, some).max() < len(some) / 1.2 - 1
    ]
    return f"since rows that share a label in {listed(named)} are not clearly more alike than others" * bool(
        named
    )


def _in_series(sample: Sample, columns: Columns, series: Series, ledger: Ledger) -> Sample:
    design = replace(sample.design, is_series=series.order is not None, why_series=series.why)
    if series.order is None:
        return replace(sample, design=design)
    ranks, time = series.order.ranks, ",".join(series.order.columns) or None
    strands = coded(columns.labels(series.station)) if series.station else None
    if ranks is not None and (missing := np.count_nonzero(ranks < 0)):
        strands = crossed(np.where(ranks < 0, np.cumsum(ranks < 0), 0), strands)
        ledger.warnings.append(
            f"{listed([time])} gives no time for {counted(missing, 'row')}. They are used, outside the series."
        )
    design = replace(design, time=time, station=series.station)
    return replace(sample, times=None if ranks is None else ranks + 1, strands=strands, design=design)


def _ask_if_series(sample: Sample) -> None:
    if verdicts(sample) != verdicts(sample.as_series(NONE)):
        raise Question(
            "Neighbouring rows are alike, and no column says why. If the rows are in time order they are worth "
            "fewer independent ones, and that changes the verdict.",
            f"Give --series {ROWS} if they are in time order, or --series {NONE} if they were only sorted.",
            "series",
            [ROWS, NONE],
        )


def _consider_labels(sample: Sample, evidence: Evidence, may_ask: bool, ledger: Ledger) -> None:
    """A label that differs, under a name that does not say what it is, may hold subjects or groups."""
    columns, differing = evidence.columns, list(evidence.differing_labels())
    for name in (name for name in differing if may_ask and not names.is_treatment(name)):
        other = _with_subjects(sample, columns, name, "")
        count = count_of(other.subject_codes)
        if count >= FEWEST_LABELS and (other.effective_rate < 0.5 or verdicts(other) != verdicts(sample)):
            raise Question(
                f"Rows that share a label in {listed([name])} are alike. If its {count:,} labels are individuals "
                "or sites, the rows are repeated measures, and that changes the result.",
                f"Give --subject {name} if they are, --by {name} to compare them, or --subject {NONE}.",
                "subject",
                [name, NONE],
                {"They are groups to compare": {"by": ",".join(filter(None, [columns.options.by, name]))}},
            )
    if differing and sample.groups is None:
        ledger.warnings.append(
            f"The angles differ between the labels in {listed(differing[:1])}. "
            "To compare them, make it the group column (--by)."
        )


def with_design(
    sample: Sample, table: Table, options: ReadOptions, sources: list[str], ledger: Ledger
) -> Sample:
    """The sample of the rows in use, with its subjects and its series. `sources` are the columns of its angles."""
    taken = {*sources, *structure.with_other_roles(table, replace(options, subject=None))}
    columns = Columns(table, np.flatnonzero(ledger.used), taken, options)
    evidence = Evidence(sample, columns, sources)
    told: Order | None = None
    if _stated(table, options.series, ROWS, NONE):
        told = _order_named(columns, str(options.series))
    elif options.series == ROWS and sample.counts is None:
        told = Order()
    is_open = not options.series and sample.counts is None
    is_events = is_open and _lists_events(evidence)
    orders = _orders(evidence) if is_open and not is_events else []

    subject, why = None, STATED
    if _stated(table, options.subject, NONE):
        subject = table.find(str(options.subject), "subject", sources)
    elif not options.subject:
        by = told or next(iter(orders), Order() if is_open and not is_events else None)
        subject, why = evidence.subject(by), "because each one's rows are alike"
    has_levels = subject and _with_subjects(sample, columns, subject, why).subjects is not None
    within = subject if has_levels else None

    if told is not None:
        series = _as_told(evidence, told, within)
    elif is_events or not is_open:
        series = Series(_EVENTS if is_events else STATED if options.series == NONE else "")
    else:
        series = _by_columns(evidence, orders, within) if orders else _by_rows(evidence, within)

    sample = replace(sample, design=Design(why_subject=_why_no_subjects(columns)))
    sample = _in_series(sample, columns, series._replace(station=None) if within else series, ledger)
    if subject:
        sample = _with_subjects(sample, columns, subject, why, ledger)
    if is_open and not orders and sample.is_series and not within:
        _ask_if_series(sample)
    elif not sample.has_dependent_rows and sample.counts is None:
        _consider_labels(sample, evidence, not options.subject, ledger)
    return sample
