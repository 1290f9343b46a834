"""`nightly` with the real gpubench on its host cases, and with programs that die in each way that it can."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from cli.program import BINARY, Program
from gpubench_report.health.store.history import History
from gpubench_report.model.errors import ReportError
from gpubench_report.readers import read_result
from health.nodes import COPY, fill, run

HOST_CASES = "--benchmark_filter=H2H"


@pytest.fixture
def gpubench():
    return Program(BINARY).path


@pytest.fixture
def nightly(report, tmp_path):
    return lambda *more: report(
        "nightly", "--history", tmp_path / "history", "--prometheus", tmp_path / "m.prom", *more
    )


def stored(tmp_path):
    return [read_result(path) for path in (tmp_path / "history").iterdir()]


def exported_verdict(tmp_path):
    (line,) = (line for line in (tmp_path / "m.prom").read_text().splitlines() if line.startswith("gpubench_verdict"))
    return float(line.split()[-1])


def test_a_real_run_is_stored_and_judged(nightly, report, gpubench, tmp_path, scratch, monkeypatch):
    monkeypatch.setenv("PATH", str(gpubench.parent))
    outcome = nightly("--", HOST_CASES)
    assert outcome.code == 3, outcome  # No GPU was measured.
    assert {case.experiment for result in stored(tmp_path) for case in result.cases} == {"H2H/copy"}
    assert exported_verdict(tmp_path) == outcome.code == report("fleet", tmp_path / "history").code
    assert not list(scratch.iterdir())


def test_no_gpu_is_a_failure(nightly, gpubench, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    outcome = nightly("--gpubench", gpubench)
    assert outcome.code == 1
    assert "no GPU is usable" in outcome.out


def test_a_bad_flag_is_bad_usage(nightly, gpubench, tmp_path):
    outcome = nightly("--gpubench", gpubench, "--", "--no-such-flag")
    assert (outcome.code, stored(tmp_path), exported_verdict(tmp_path)) == (2, [], 2)
    assert "--no-such-flag" in outcome.err


def test_a_result_that_cannot_be_stored_is_kept_and_judged(nightly, gpubench, tmp_path, scratch, full_disk):
    full_disk()
    outcome = nightly("--gpubench", gpubench, "--", HOST_CASES)
    (kept,) = scratch.glob("*/run1.json")
    assert (outcome.code, stored(tmp_path)) == (2, [])
    assert "1 case on" in outcome.out
    assert str(kept.parent) in outcome.err
    assert read_result(kept).cases


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("ulimit -c 0; kill -SEGV $$", "crashed (Segmentation fault)"),
        ("kill -KILL $$", "crashed (Killed)"),
        ("echo 'no driver' >&2; exit 3", "no GPU is usable: no driver"),
        ("exit 1", "exited with code 1"),
        ("exit 0", "left no usable result"),
        ("exec sleep 60", "hung: it had not finished after 1 s"),
        ("trap '' TERM; exec sleep 60", "hung: it had not finished after 1 s"),
    ],
)
def test_a_run_that_dies_is_a_failure_everywhere(nightly, report, script, tmp_path, body, words):
    outcome = nightly("--gpubench", script(body), "--time-limit", 1 if "hung" in words else 600)
    fleet = report("fleet", tmp_path / "history")
    assert (outcome.code, fleet.code, exported_verdict(tmp_path)) == (1, 1, 1)
    assert words in outcome.out
    assert words in fleet.out


def test_a_missing_program_is_an_error_that_monitoring_sees(nightly, tmp_path):
    outcome = nightly("--gpubench", tmp_path / "absent")
    assert (outcome.code, exported_verdict(tmp_path)) == (2, 2)
    assert "cannot run" in outcome.err


def test_gpubench_is_found_beside_the_tool(nightly, script, tmp_path, monkeypatch):
    shutil.move(script("echo beside >&2; exit 3"), tmp_path / "gpubench")
    monkeypatch.setattr(sys, "argv", [str(tmp_path / "gpubench-report")])
    assert "beside" in nightly().out


def test_a_terminated_night_is_stored_as_inconclusive(nightly, script, tmp_path, monkeypatch):
    wait = subprocess.Popen.wait

    def terminated_while_waiting(*arguments):
        signal.raise_signal(signal.SIGTERM)
        return wait(*arguments)

    monkeypatch.setattr(subprocess.Popen, "wait", terminated_while_waiting)
    assert nightly("--gpubench", script("exec sleep 60")).code == 3
    assert [result.complete for result in stored(tmp_path)] == [False]


SLOW = {"speed": {COPY: 0.9}}
SHARED = {"cards": {0: {"tenant": True}}}
NARROW = {"counters": {"H2D": {"link_width": 8}}}
SLOW_REGION = {"scan": {"slowest_region_fraction": 0.5}}


@pytest.mark.parametrize(
    ("measurements", "code", "words"),
    [
        ([{}], 0, ""),
        ([SLOW, {"speed": {"D2D/read": 0.9}}], 0, "normal when measured again"),
        ([SLOW, SLOW], 1, "measured again"),
        ([SHARED, {}], 0, ""),
        ([{"cards": {0: {"tenant": True, "xids": 31}}}, {"cards": {0: {"xids": "none"}}}], 0, "Xid 31"),
        ([SLOW, SLOW | {"cards": {0: {"after.throttle_reasons": "hardware_thermal"}}}], 1, "hardware_thermal"),
        ([SHARED, SLOW, SLOW], 1, ""),
        ([SHARED, SHARED, SHARED], 3, "another process"),
        ([SLOW, SHARED], 1, "slower"),
        ([SLOW, {"complete": False}], 1, "not measured healthy since"),
        ([NARROW], 1, "x8"),
        ([SLOW, NARROW], 1, "x8"),
        ([SLOW, {"gpus": 0}], 1, "a GPU is missing"),
        ([SLOW, {"failed": {"D2D/read": "wrong data"}}], 1, "wrong data"),
        ([SLOW_REGION, {"scan": {}}], 0, "one region"),
        ([SLOW_REGION, {"scan": {}, "skipped": {"scan": "in use"}}], 1, "one region"),
        ([SLOW | {"scan": {}}, {"scan": {}, "skipped": {"scan": "in use"}}], 0, "26 cases"),
    ],
)
def test_measuring_again(nightly, report, player, tmp_path, measurements, code, words):
    history = fill(tmp_path / "history", range(3))
    outcome = nightly(
        "--gpubench", player(*(run(10 + index / 1000, **each) for index, each in enumerate(measurements)))
    )
    assert (outcome.code, words in outcome.out, list((tmp_path / "pending").iterdir())) == (code, True, []), outcome
    runs = sorted(History(history, pytest.fail).runs())
    assert len(runs) == 3 + len(measurements)
    assert report("check", runs[-1].path, "--history", history).out == outcome.out


@pytest.mark.parametrize("year", [2000, 2025])
def test_a_clock_that_was_set_back_hides_nothing(nightly, report, player, tmp_path, year):
    history = fill(tmp_path / "history", range(3), gpus=2)
    outcome = nightly("--gpubench", player(*[run(365 * (year - 2026), speed={"D2D": 0.88})] * 2))
    assert outcome.code == report("fleet", history, "--max-age", 10**6).code == 1
    assert all(words in outcome.out for words in ("a GPU is missing", "% slower than", "is the clock right"))


def test_the_nodes_name_and_size_are_stored_for_the_fleet(nightly, report, player, tmp_path):
    assert nightly("--gpubench", player(run(0)), "--node", "rack7", "--expect-gpus", 2).code == 1
    assert report("fleet", tmp_path / "history", "--max-age", 10**6, "--json", tmp_path / "f.json").code == 1
    (finding,) = json.loads((tmp_path / "f.json").read_text())["findings"]
    assert (finding["node"], finding["kind"], finding["severity"]) == ("rack7", "missing_gpu", "fault")


def test_a_history_that_takes_no_result_is_no_pass_in_any_output(nightly, player, tmp_path, monkeypatch):
    def refuse(*_):
        raise ReportError("read-only file system")

    monkeypatch.setattr(History, "store", refuse)
    outcome = nightly("--gpubench", player(run(0)))
    assert (outcome.code, exported_verdict(tmp_path), outcome.out[:6]) == (2, 2, "ERROR:")
    assert nightly("--gpubench", player(run(1, failed={COPY: "wrong data"}))).code == exported_verdict(tmp_path) == 1


def test_a_fault_of_the_tool_leaves_no_traceback_no_old_pass_and_no_lost_result(nightly, player, tmp_path, monkeypatch):
    assert nightly("--gpubench", player(run(0))).code == 0
    monkeypatch.setattr(History, "past_of", lambda *_: 1 / 0)
    outcome = nightly("--gpubench", player(run(1)))
    assert (outcome.code, exported_verdict(tmp_path), len(stored(tmp_path))) == (2, 2, 2)
    assert "internal error: ZeroDivisionError" in outcome.err


def test_files_are_written_though_the_log_is_on_a_full_disk(player, tmp_path):
    command = [sys.executable, "-m", "gpubench_report", "nightly", "--history", tmp_path / "history"]
    command += ["--prometheus", tmp_path / "m.prom", "--gpubench", player(run(0, failed={COPY: "wrong data"}))]
    with Path("/dev/full").open("w") as full:
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        done = subprocess.run(command, stdout=full, stderr=full, env=environment)
    assert (done.returncode, exported_verdict(tmp_path)) == (1, 1)
