"""One night on one node: measure, judge, and measure again before condemning."""

from collections.abc import Callable, Mapping, Sequence

from gpubench_report.health.check import Placed, Recordings, probe_of
from gpubench_report.health.measurement import Measurement
from gpubench_report.health.rules.digest import keys_of
from gpubench_report.health.rules.findings import Finding, Report, Severity
from gpubench_report.health.rules.judge import Beyond, learn
from gpubench_report.health.rules.night import PLACED_AT, REMEASURED, Key
from gpubench_report.health.rules.nodes import EARLIEST, Run
from gpubench_report.health.rules.past import Past
from gpubench_report.health.store.history import History
from gpubench_report.model.errors import ReportError, warn
from gpubench_report.readers.gpubench import parse_case_name

_REPEATS = 2

Store = Callable[[Measurement, Past | None, Sequence[Run]], Run | None]


def run_night(
    measure: Callable[[], Measurement], store: Store, history: History | None, now: float, known: Recordings
) -> Placed:
    """Stores each measurement, whatever else goes wrong. `check` gives the last one the verdict of what is returned.

    A repeat runs the whole suite, because a few cases alone would meet other conditions than their baseline did.
    """
    current, earlier, past, beyond = measure(), [], None, Beyond(known)
    try:
        if history:
            head = current.night.head
            probe = probe_of(head)
            earlier = history.in_time(history.node_of(probe), max(now, head.time), more_real=1)
            beyond = Beyond(known, incidents=history.incidents_elsewhere(probe))
            current = _after(current, max((run.head.time for run in earlier), default=0))
        past = history.past_of(earlier) if history else Past()
    finally:
        stored = [store(current, past, earlier)]
    night = Placed([current.night], earlier, past, beyond)
    report = night.judged()
    for repeat in range(1, _REPEATS + 1):
        if not current.night.complete or not any(map(_may_clear, report.findings)):
            break
        try:
            again = _after(measure(), current.night.head.time)
        except ReportError as error:
            warn(f"could not measure again: {error}")
            break
        alone = night._replace(attempts=[again.night]).judged()
        if _faults(alone) - _faults(report) or not again.night.complete or _indices(again) != _indices(current):
            night = Placed([again.night], [*earlier, *filter(None, stored)], learn(past, night.attempts), beyond)
            store(again, night.past, night.earlier)
            break
        current = _combine(current, again, report).marked({REMEASURED: str(repeat)})
        stored.append(store(current, past, earlier))
        night = night._replace(attempts=[*night.attempts, current.night])
        before, report = report, night.judged()
        if _slow(report) & _slow(before):
            break
    return night


def after_burn_in(burn_in: Measurement, then: Callable[[], Measurement]) -> Measurement:
    """The burn-in and the run that follows it, as one. Nothing follows a burn-in that failed or was stopped."""
    if not burn_in.night.complete or burn_in.night.failed or any(card.broken for card in burn_in.night.cards.values()):
        return burn_in
    hot = then()
    first, second = burn_in.document["context"], hot.document["context"]
    at_first = {key: value for key, value in first.items() if ".before." in key}
    context = first | second | at_first | _events(first, second)
    rows = burn_in.document["benchmarks"] + hot.document["benchmarks"]
    seconds = str(burn_in.night.seconds + hot.night.seconds)
    return Measurement.of({"context": context, "benchmarks": rows}, hot.result.source).marked({"seconds": seconds})


def _after(measurement: Measurement, latest: float) -> Measurement:
    """A run that has just been made is the node's latest, whatever its clock says."""
    time = max(latest + 1, EARLIEST)
    return measurement if measurement.night.head.time >= time else measurement.marked({PLACED_AT: str(int(time))})


def _may_clear(finding: Finding) -> bool:
    return finding.severity >= Severity.INCONCLUSIVE and (finding.loss is not None or finding.kind == "busy")


def _faults(report: Report) -> set[tuple[str, str, Key | None]]:
    return {(each.kind, each.owner, each.key) for each in report.faults if each.loss is None}


def _slow(report: Report) -> set[tuple[str, Key | None]]:
    return {(each.owner, each.key) for each in report.findings if each.is_regression and _may_clear(each)}


def _indices(measurement: Measurement) -> dict[str, int]:
    return {identity: card.gpu.index for identity, card in measurement.night.cards.items()}


def _combine(first: Measurement, again: Measurement, report: Report) -> Measurement:
    """The first measurement, with the repeat's rows for each case in doubt. A fault is never replaced."""
    night, usable = first.night, first.night.usable
    doubted = {each.key for each in report.findings if _may_clear(each)}
    faulty = {owner for _, owner, _ in _faults(report)}
    freed = {each for each in night.disturbed - faulty if not again.night.cards[each].disturbance}
    wanted = {key for key in again.night.usable if key in doubted or key not in usable} - night.failed.keys()
    taken = {case for case, key in keys_of(again.result).items() if key in wanted and key.owner not in faulty}

    def is_taken(row: dict[str, str], measurement: Measurement) -> bool:
        name = row["run_name"]
        return name not in measurement.result.other_benchmarks and parse_case_name(name) in taken

    rows = [row for row in first.document["benchmarks"] if not is_taken(row, first)]
    rows += [row for row in again.document["benchmarks"] if is_taken(row, again)]
    # What is said of a GPU that was busy comes from the run in which it was free.
    about_freed = tuple(f"gpubench.gpu.{night.cards[each].gpu.index}." for each in freed)
    context = {key: value for key, value in first.document["context"].items() if not key.startswith(about_freed)}
    context |= {key: value for key, value in again.document["context"].items() if key.startswith(about_freed)}
    context |= _events(first.document["context"], again.document["context"])
    return Measurement.of({"context": context, "benchmarks": rows}, first.result.source)


def _events(*contexts: Mapping[str, str]) -> dict[str, str]:
    """The Xids and reasons for throttling of all attempts. Unlike a counter's rise, no later night would show them."""
    events: dict[str, str] = {}
    for key in {key: None for context in contexts for key in context if key.endswith((".xids", ".throttle_reasons"))}:
        words = {word: None for context in contexts for word in str(context.get(key, "")).split(",")}
        events[key] = ",".join(word for word in words if word not in ("", "none")) or "none"
    return events
