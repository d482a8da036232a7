"""How many records a period should have, by its weekday or its length and the stream's latest level."""

from collections.abc import Callable
from datetime import date

import numpy as np

from embsim.measures.streams.surges import SURELY_MISSING, volume_surprise, weekday_factors
from embsim.tasks.timeline.summary import CAUSES_OF_THE_WHOLE, Past, Summary

_PERIODS_OF_A_LEVEL = 7
_FEWEST_PERIODS = 4
_WEEKS_OF_FACTORS = 8
_QUIET_WEEKDAY = 0.2
"""A weekday with less than this share of a typical day's records says little about the level."""
_NEARLY_ALWAYS, _DAYS_OF_A_HOLIDAY = 0.9, 1
_TO_GO_ON = 0.6
"""Of the surprise that begins an incident, this much continues it."""


def expected_volume(past: Past) -> float | None:
    factor_of = _factors(past)
    if not factor_of:
        return None
    telling = [period for period in past.normal("fall", "jump") if factor_of(period.start) >= _QUIET_WEEKDAY]
    levels = [
        _with_silent_segments(period, past) / factor_of(period.start) for period in telling[-_PERIODS_OF_A_LEVEL:]
    ]
    return float(np.median(levels)) * factor_of(past.today) if levels else None


def volume_fault(documents: float, unexplained: float, expected: float, past: Past) -> str | None:
    """Return the cause, if the volume is off. The records of other incidents are no jump, so it has `unexplained`."""
    earlier = [
        (_with_silent_segments(period, past), period.expected)
        for period in past.periods
        if period.expected and not period.has(*CAUSES_OF_THE_WHOLE)
    ]
    if documents < expected:
        cause, count = "fall" if documents else "missing", documents
    elif unexplained > expected:
        expected = max(expected, _before_a_lasting_fall(past))
        cause, count = "jump", max(unexplained, expected)
    else:
        return None
    goes_on = any(f.cause == cause and not f.is_lasting for f in past.periods[-1].findings)
    return cause if volume_surprise(count, expected, earlier) >= (_TO_GO_ON if goes_on else 1) else None


def has_stopped(period: Summary, past: Past) -> bool:
    """Tell whether the records end days earlier in their period than they do in others, as a stale export's would."""
    usual = np.quantile([earlier.quiet_days for earlier in past.normal("stopped")], _NEARLY_ALWAYS)
    lost_days = period.quiet_days - usual - _DAYS_OF_A_HOLIDAY
    days = (past.calendar.after(period.start) - period.start).days
    return bool(lost_days * period.documents / (days - period.quiet_days) >= SURELY_MISSING)


def _with_silent_segments(period: Summary, past: Past) -> float:
    """Return the period's documents and those that silent segments owed it, unless their silence is the normal now."""
    owed = (finding.expected or 0 for finding in period.findings if finding.id not in past.accepted)
    return period.documents + sum(owed)


def _before_a_lasting_fall(past: Past) -> float:
    """Return what would be expected had the volume not fallen for long. To recover is no jump."""
    factor_of = _factors(past)
    fell = [f.since for period in past.periods for f in period.findings if f.is_lasting and f.cause == "fall"]
    firsts = [period for period in past.periods if period.start in fell[-1:]]
    if not (factor_of and firsts and firsts[0].expected and factor_of(firsts[0].start)):
        return 0
    return firsts[0].expected * factor_of(past.today) / factor_of(firsts[0].start)


def _factors(past: Past) -> Callable[[date], float] | None:
    """Return a function from a period's start to its usual multiple of the level, if there is the past for one."""
    if len(past.filled) < _FEWEST_PERIODS:
        return None
    if past.calendar.unit != "day":
        return lambda start: (past.calendar.after(start) - start).days
    counts = np.array([period.documents for period in past.periods], float)
    weeks = counts[len(counts) % 7 :].reshape(-1, 7)
    weeks = weeks[weeks.any(1)][-_WEEKS_OF_FACTORS:]
    if not len(weeks):
        return None
    factors = weekday_factors(weeks)  # each row ends yesterday, so it starts on today's weekday
    return lambda start: float(factors[(start - past.today).days % 7])
