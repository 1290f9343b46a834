"""Gathers what a night is judged by: its place in a history, what went before it, and the recordings."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gpubench_report import recorded
from gpubench_report.health.measurement import Measurement
from gpubench_report.health.rules.findings import Report
from gpubench_report.health.rules.judge import Beyond, judge
from gpubench_report.health.rules.night import ACCEPTED, Head, Night
from gpubench_report.health.rules.nodes import EARLIEST, Run
from gpubench_report.health.rules.past import Past
from gpubench_report.health.rules.references import Recording, recordings_of
from gpubench_report.health.store.history import History
from gpubench_report.model.errors import ReportError

_LATER_THAN_ANY = 1e11

Recordings = Mapping[str, Recording]


class Placed(NamedTuple):
    """One night's attempts, with the node's runs before them and what those teach."""

    attempts: Sequence[Night]
    earlier: Sequence[Run] = ()
    past: Past = Past()
    beyond: Beyond = Beyond()

    def judged(self) -> Report:
        return judge(self.past, self.attempts, self.beyond)


def recordings(references: Sequence[Path] = ()) -> Recordings:
    """By model. An operator's own reference takes the place of the one that ships."""
    found = dict(_shipped())
    for path in references:
        night = Measurement.load(path).night
        report = judge(Past(), [night])
        if condemned := [each for each in report.findings if each.is_regression]:
            why = report.cite(condemned[0])
            raise ReportError(f"{path}: a reference must be a good result, and this is a regression: {why}")
        if not (own := recordings_of(night, f"the reference {path.name}")):
            raise ReportError(f"{path}: a reference needs a finished run of an idle GPU, such as --suite=nightly")
        found |= own
    return found


@cache
def _shipped() -> Recordings:
    found: dict[str, Recording] = {}
    for name, path in recorded.references().items():
        found |= recordings_of(Measurement.load(path).night, f"the recorded {name.upper()}")
    return found


def probe_of(head: Head) -> Head:
    """What finds a run's node in a history. A run by a clock that was reset follows all others."""
    return head if head.time >= EARLIEST else head._replace(time=_LATER_THAN_ANY)


def place(night: Night, history: History, now: float, known: Recordings) -> Placed:
    """Only earlier runs count, and an acceptance of this one."""
    probe = probe_of(night.head)
    runs = history.node_of(probe)
    if night.head.time < EARLIEST:
        runs = history.in_time(runs, now)
        night = night._replace(head=night.head._replace(time=max([now, *(run.head.time + 1 for run in runs)])))
    head = night.head
    earlier = [run for run in runs if run.head.time < head.time]
    same_night = [run for run in runs if (run.head.time, run.head.cards) == (head.time, head.cards)]
    counted = [run for run in same_night if run.head.mark < head.mark or run.head.mark.startswith(ACCEPTED)]
    attempts = [*filter(None, history.read(counted)), night]
    past = history.past_of(earlier, same_night[-1] if same_night else None)
    return Placed(attempts, earlier, past, Beyond(known, incidents=history.incidents_elsewhere(probe)))
