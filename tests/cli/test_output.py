import contextlib
import csv
import io
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from cli.program import ONE_HOST_CASE, Results, wait_for

COMPARE = Path("/usr/share/benchmark/compare.py")


def test_json_keeps_raw_samples_whose_rates_follow_from_their_times(gpubench):
    results = gpubench.results("--benchmark_filter=H2H", "--axis=bytes=1,3000001", "--benchmark_repetitions=3")
    assert (results.context["gpubench.format"], results.context["gpubench.complete"]) == ("1", "true")
    assert results.context["gpubench.experiment.H2H/copy.clock"] == "wall"
    assert [row["repetition_index"] for row in results.measured] == [0, 1, 2] * 2
    assert {row.get("aggregate_name") for row in results.rows} == {None, "mean", "median", "stddev", "cv"}
    for row, size in zip(results.measured, [1] * 3 + [3000001] * 3, strict=True):
        assert row["bytes_per_second"] == pytest.approx(size / (row["real_time"] * 1e-9))
        assert row["traffic_per_second"] == pytest.approx(2 * row["bytes_per_second"])
        assert row["cpu_time"] == pytest.approx(row["cpu_seconds"] * 1e9)
        assert "peak_fraction" not in row


def test_google_benchmarks_flags_work(gpubench):
    results = gpubench.results(
        *ONE_HOST_CASE,
        "--benchmark_report_aggregates_only=true",
        "--benchmark_enable_random_interleaving",
        "--benchmark_time_unit=us",
        "--benchmark_min_time=0.002s",
        "--benchmark_context=rack=12",
    )
    assert results.samples == []
    assert (results.rows[0]["name"], results.rows[0]["time_unit"]) == (
        "H2H/copy/memcpy/bytes:4096/manual_time_mean",
        "us",
    )
    assert (results.context["rack"], results.context["gpubench.interleaved"]) == ("12", "true")


def test_flags_come_from_the_environment_too(gpubench, tmp_path):
    out = tmp_path / "result.json"
    settings = {"BENCHMARK_FILTER": "H2H.*:4096/", "BENCHMARK_REPETITIONS": "1", "BENCHMARK_OUT": str(out)}
    assert gpubench(env=settings).returncode == 0
    assert len(Results(out.read_text()).rows) == 1


def test_csv_is_one_whole_table_although_cases_differ(faulty):
    done = faulty("--benchmark_filter=H2H/faults/(good|throws|unsupported)/", "--benchmark_format=csv")
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert all(None not in row and None not in row.values() for row in rows)
    assert float(rows[0]["bytes_per_second"]) == pytest.approx(100001 / float(rows[0]["real_time"]) * 1e9)
    assert [(row["error_occurred"], row["error_message"], row["real_time"]) for row in rows[-2:]] == [
        ("true", 'it "broke", here', ""),
        ("false", "skipped: this machine lacks it", ""),
    ]


@pytest.mark.skipif(not COMPARE.exists(), reason="Google Benchmark's tools are not installed")
def test_google_benchmarks_compare_reads_the_files(gpubench, tmp_path):
    files = [tmp_path / "before.json", tmp_path / "after.json"]
    for file in files:
        gpubench(*ONE_HOST_CASE, f"--benchmark_out={file}")
    shown = subprocess.check_output([sys.executable, COMPARE, "benchmarks", *files], text=True)
    assert "H2H/copy/memcpy/bytes:4096/manual_time_median" in shown
    assert "OVERALL_GEOMEAN" in shown


def test_the_console_is_plain_and_narrow(faulty):
    done = faulty("--benchmark_filter=H2H/faults", "--benchmark_repetitions=4")
    assert max(map(len, done.stdout.splitlines())) <= 100
    assert "\x1b" not in done.stdout
    assert done.stderr == ""
    assert "4 measured, 1 skipped, 11 failed" in done.stdout


def test_a_terminal_gets_colour_and_progress(gpubench):
    screen, terminal = pty.openpty()
    os.environ.pop("NO_COLOR", None)
    gpubench(*ONE_HOST_CASE, stdout=terminal, stderr=terminal)
    shown = os.read(screen, 10000).decode()
    assert "\x1b[1mH2H/copy" in shown
    assert "[0/1] H2H/copy/memcpy" in shown


def test_the_output_file_is_replaced_through_a_link(gpubench, tmp_path):
    target, link = tmp_path / "target.json", tmp_path / "link.json"
    target.write_text("old")
    target.chmod(0o600)
    link.symlink_to(target)
    assert gpubench(*ONE_HOST_CASE, f"--benchmark_out={link}").returncode == 0
    assert link.is_symlink()
    assert len(Results(target.read_text()).measured) == 2
    assert target.stat().st_mode & 0o777 == 0o600


def test_a_size_that_does_not_fit_is_skipped(gpubench):
    results = gpubench.results("--benchmark_filter=H2H", "--axis=bytes=1TiB,1")
    assert len(results.skipped) == 1
    assert len(results.measured) == 7


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_the_finished_cases_marked_incomplete(faulty, tmp_path, stop):
    out = tmp_path / "result.json"
    done = faulty("--benchmark_filter=signals", f"--axis=signal={int(stop)}", f"--benchmark_out={out}")
    assert done.returncode == -stop
    results = Results(out.read_text())
    assert results.context["gpubench.complete"] == "false"
    assert {row["name"].split("/")[2] for row in results.rows} == {"before"}


@pytest.mark.parametrize(("cases", "stop"), [("signals", signal.SIGKILL), ("signals/stops", signal.SIGINT)])
def test_a_run_that_dies_with_nothing_to_save_keeps_the_earlier_file(faulty, tmp_path, cases, stop):
    out = tmp_path / "result.json"
    out.write_text("precious")
    assert (
        faulty(f"--benchmark_filter={cases}", f"--axis=signal={int(stop)}", f"--benchmark_out={out}").returncode
        == -stop
    )
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def test_a_closed_pipe_ends_the_run(gpubench):
    reader, writer = os.pipe()
    os.close(reader)
    done = gpubench("--benchmark_filter=H2H", "--benchmark_min_time=100", stdout=writer, timeout=30)
    assert done.returncode == 2
    assert "cannot write to standard output" in done.stderr


def full_pipe():
    reader, writer = os.pipe2(os.O_NONBLOCK)
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(writer, b" " * 4096)
    os.set_blocking(reader, True)
    os.set_blocking(writer, True)
    return reader, writer


def unread_terminal():
    return pty.openpty()


@pytest.mark.parametrize("stalled", [full_pipe, unread_terminal])
@pytest.mark.parametrize(("shown", "last"), [("console", b"600 measured"), ("json", b'"benchmarks"')])
def test_a_reader_that_stalls_does_not_hold_up_the_file(faulty, tmp_path, stalled, shown, last):
    out = tmp_path / "result.json"
    sizes = "--axis=bytes=" + ",".join(map(str, range(1000, 1600)))
    cases = ("--benchmark_filter=endings/prints|H2H/faults/good/", sizes, "--benchmark_dry_run")
    reader, writer = stalled()
    command = [faulty.path, *cases, f"--benchmark_format={shown}", f"--benchmark_out={out}"]
    with subprocess.Popen(command, stdout=writer, stderr=writer) as run, os.fdopen(reader, "rb", 0) as screen:
        os.close(writer)
        wait_for(out.exists)
        assert len(Results(out.read_text()).measured) == 600
        seen = b""
        with contextlib.suppress(OSError):  # That is how a terminal ends.
            while more := screen.read(4096):
                seen += more
        assert last in seen
        assert b"into " in seen
        assert run.wait() == 1
