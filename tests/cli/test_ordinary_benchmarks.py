"""Benchmarks made with Google Benchmark's own macros, beside gpubench's cases."""

import csv
import signal

import pytest

from cli.program import Results


def test_they_are_listed_and_filtered(faulty):
    listed = faulty("--benchmark_list_tests", "--benchmark_filter=ordinary|newcomer/once.*:1/").stdout.split()
    assert listed == ["ordinary_fill/64", "ordinary_fill/4096", "H2H/newcomer/once/slices:1/manual_time"]
    assert "ordinary" not in faulty("--benchmark_list_tests", "--suite=nightly").stdout


def test_they_are_run_and_written_in_every_format(faulty):
    chosen = ("--benchmark_filter=ordinary_fill/64", "--benchmark_repetitions=2")
    results = faulty.results(*chosen)
    assert [row["name"] for row in results.measured] == ["ordinary_fill/64"] * 2
    assert all(row["real_time"] > 0 for row in results.measured)
    assert "ordinary_fill/64_median" in faulty(*chosen).stdout
    rows = list(csv.DictReader(faulty(*chosen, "--benchmark_format=csv").stdout.splitlines()))
    assert [row["nothing"] for row in rows[:2]] == ["0", "0"]


@pytest.mark.parametrize(
    ("name", "code", "complete", "rows"), [("plain_crash", -signal.SIGKILL, "false", 1), ("fill/64", 0, "true", 2)]
)
def test_the_other_cases_are_saved_however_one_ends(faulty, tmp_path, name, code, complete, rows):
    chosen = (f"--benchmark_filter={name}|newcomer/once.*:1/", "--benchmark_repetitions=1")
    done = faulty(*chosen, f"--benchmark_out={tmp_path}/result.json")
    results = Results((tmp_path / "result.json").read_text())
    assert (done.returncode, results.context["gpubench.complete"], len(results.measured)) == (code, complete, rows)
    assert not done.stderr


def test_a_pipe_is_written_once(faulty):
    done = faulty("--benchmark_filter=fill/64|newcomer/once.*:1/", "--benchmark_dry_run", "--benchmark_out=/dev/stderr")
    assert len(Results(done.stderr).measured) == 2


def test_a_dry_run_measures_each_case_once(faulty):
    assert len(faulty.results("--benchmark_filter=ordinary|newcomer", "--benchmark_dry_run").rows) == 6
