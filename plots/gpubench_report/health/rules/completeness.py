"""Judges whether the run did all that was asked of it: what failed, what is missing, and what disturbed it."""

import re
from collections.abc import Iterator

from gpubench_report.health.rules.findings import WRONG_DATA, Finding, Severity
from gpubench_report.health.rules.night import EXPECTED_GPUS, FAILURE, NODE, PLACED_AT, Night
from gpubench_report.health.rules.past import Past, is_partial
from gpubench_report.model.units import plural

# Trouble that is not the hardware's: a tenant that leaves no memory for a context, and a limit of the process.
_TENANT = re.compile("no GPU is usable.*(out of memory|cudaErrorMemoryAllocation)")
_LIMIT = re.compile("ulimit|cannot start a process|Resource temporarily unavailable|Too many open files")
_RAISE = "Raise the process's limit on threads or open files"
_RUN_ALL = "Run the nightly suite without a filter"


def run_findings(night: Night) -> Iterator[Finding]:
    if _TENANT.search(failure := night.context.get(FAILURE, "")):
        yield Finding(Severity.INCONCLUSIVE, "busy", NODE, f"another process fills the GPU's memory, so {failure}")
    elif failure:
        yield _unless_limited(Finding(Severity.FAULT, "failed_run", NODE, failure))
    elif not night.complete:
        yield Finding(Severity.INCONCLUSIVE, "interrupted", NODE, "the run was interrupted")
    elif night.cards and all(key.owner == NODE for key in (*night.readings, *night.failed, *night.skipped)):
        yield Finding(Severity.INCONCLUSIVE, "skipped", NODE, "no case of any one GPU was run", advice=_RUN_ALL)
    if "filter" in night.context:
        yield Finding(Severity.NOTE, "skipped", NODE, f"only the cases that match {night.context['filter']} were run")
    if PLACED_AT in night.context:
        yield Finding(Severity.NOTE, "clock", NODE, "it is dated no later than the run before it; is the clock right?")
    for key, why in night.failed.items():
        kind = WRONG_DATA if why.startswith("wrong data") else "failed_case"
        yield _unless_limited(Finding(Severity.FAULT, kind, key.owner, f"failed: {why}", key))
    measured = {key.owner for key in (*night.readings, *night.failed)}
    skipped = {key.owner: why for key, why in night.skipped.items() if key.owner not in measured}
    for identity, card in night.cards.items():
        if card.gpu.nvml_hung:
            yield Finding(Severity.INCONCLUSIVE, "hung_driver", identity, "the driver did not answer about its state")
        if card.broken:
            text = f"the GPU is marked as {card.gpu.status}: {card.gpu.problem or 'no cause is known'}"
            yield _unless_limited(Finding(Severity.FAULT, "failed_gpu", identity, text))
        elif card.disturbance:
            yield Finding(Severity.INCONCLUSIVE, "busy", identity, card.disturbance)
        elif identity in skipped:
            yield Finding(Severity.INCONCLUSIVE, "skipped", identity, f"every case was skipped: {skipped[identity]}")


def _unless_limited(finding: Finding) -> Finding:
    limited = finding.kind != WRONG_DATA and _LIMIT.search(finding.text)
    return finding._replace(severity=Severity.INCONCLUSIVE, kind="skipped", advice=_RAISE) if limited else finding


def missing_gpus(night: Night, past: Past) -> Iterator[Finding]:
    if FAILURE in night.context and not night.cards:
        return
    present, expected = len(night.cards), night.context.get(EXPECTED_GPUS, "")
    # With MIG, a process sees one slice however many GPUs there are.
    if expected.isdecimal() and present < float(expected) and not any(card.gpu.mig for card in night.cards.values()):
        yield Finding(Severity.FAULT, "missing_gpu", NODE, f"{plural(present, 'GPU')} found, and {expected} expected")
    if not night.cards and not (past.installed and night.head.whole):
        yield Finding(
            Severity.INCONCLUSIVE, "missing_gpu", NODE, "no GPU was measured", advice="Make a GPU visible to gpubench"
        )
    elif not is_partial(night, past):
        for identity, gpu in past.installed.items():
            if identity not in night.cards:
                where = f"GPU {gpu.index}" + (f" at {gpu.pci_id}" if gpu.pci_id else "")
                text = f"a GPU is missing: {identity} ({gpu.name}), last seen as {where}"
                yield Finding(Severity.FAULT, "missing_gpu", identity, text)


def missing_cases(night: Night, past: Past) -> Iterator[Finding]:
    """Cases that this version measured in such a run, unless the state of a GPU that they need explains it."""
    sound = {NODE, *(each for each, card in night.cards.items() if not (card.broken or card.disturbance))}
    all_sound = len(sound) > len(night.cards) and sound.issuperset(past.installed)
    (suite, chosen), version, reasons = night.selection, night.context.get("version", ""), set()
    for key in {**past.tracks, **night.skipped}:
        if key in night.readings or key in night.failed:
            continue
        selections = [each for each in past.tracks[key].selections if each[2] == version] if key in past.tracks else []
        # A case that no GPU ran may be one that takes several.
        needs_all = key.owner == NODE or key.case in night.together or key.case not in night.labels
        explained = not sound.issuperset(key.gpus) or (needs_all and not all_sound)
        if key not in night.skipped:
            asked = night.complete and any(each == suite and chosen in ("", used) for each, used, _ in selections)
            if asked and not explained:
                yield Finding(Severity.FAULT, "missing_case", key.owner, "missing from this run", key)
        elif selections and not explained:
            # gpubench skips a case for want of memory or threads, which other programs may have taken.
            yield Finding(Severity.INCONCLUSIVE, "missing_case", key.owner, f"now skipped: {night.skipped[key]}", key)
        elif not selections and not key.peer and (key.owner, night.skipped[key]) not in reasons:
            reasons.add((key.owner, night.skipped[key]))
            yield Finding(Severity.NOTE, "skipped", key.owner, f"skipped: {night.skipped[key]}", key)
