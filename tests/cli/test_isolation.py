"""A case that ends its process, ends CUDA or never ends takes no more with it than it must."""

import os
import signal

import pytest

from cli.program import ONE_HOST_CASE, Results, child_of, message, wait_for


def outcomes(results):
    return {row["name"].split("/")[2]: message(row) for row in results.samples}


@pytest.mark.parametrize("interleave", ["true", "false"])
def test_a_hang_or_a_crash_fails_that_case_alone(faulty, interleave):
    cases = "--benchmark_filter=endings/(before|hangs|killed|exits|after)"
    results = faulty.results(cases, "--timeout=1", f"--benchmark_enable_random_interleaving={interleave}", code=1)
    assert outcomes(results) == {
        "before": "",
        "hangs": "it hung: no progress in 1 s (see --timeout)",
        "killed": "its process was killed by signal 9 (Killed)",
        "exits": "its process exited with code 7",
        "after": "",
    }
    assert len(results.measured) == 2 * 7
    assert results.context["gpubench.complete"] == "true"


def test_a_long_case_that_makes_progress_has_not_hung(faulty):
    results = faulty.results("--benchmark_filter=takes_long", "--timeout=1", "--benchmark_repetitions=1")
    assert len(results.measured) == 1


def test_a_case_that_meets_a_limit_of_the_process_is_skipped_and_names_it(faulty):
    found = outcomes(faulty.results("--benchmark_filter=endings/(meets_a_limit|after)"))
    assert found["meets_a_limit"].startswith("skipped: the limit on open files is too low; raise it with ulimit -n")
    assert found["after"] == ""


@pytest.mark.gpu
@pytest.mark.parametrize("role", ["finder", "monitor", "worker"])
def test_a_child_that_is_killed_as_it_starts_is_started_again(gpubench, role):
    with gpubench.start("--devices=0", "--suite=quick", "--benchmark_format=json") as process:
        os.kill(wait_for(lambda: child_of(process.pid, role)), signal.SIGKILL)
        results = Results(process.stdout.read())
    assert (process.returncode, len(results.measured)) == (0, 4 * 7)
    assert "gpubench.gpu.0.after.celsius" in results.context


def test_a_stop_does_not_wait_for_a_case_that_hangs(faulty):
    with faulty.start("--benchmark_filter=endings/hangs") as process:
        assert any("Rates are" in line for line in process.stdout)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(20) == -signal.SIGINT
    wait_for(lambda: not child_of(process.pid, ""))


def test_a_worker_holds_none_of_the_callers_pipes_and_is_still_heard(faulty):
    done = faulty("--benchmark_filter=endings/prints", "--benchmark_dry_run", "--benchmark_format=json")
    assert len(Results(done.stdout).failed) == 1
    assert done.stderr.count("into ") == 2
    assert "pipe:" not in done.stderr


def test_a_closed_standard_output_does_not_reach_a_worker(gpubench):
    done = gpubench(*ONE_HOST_CASE, stdout=None, preexec_fn=lambda: os.close(1))
    assert done.returncode == 2
    assert done.stderr.startswith("gpubench: cannot write to standard output")
    assert done.stderr.count("\n") == 1


@pytest.mark.gpu
def test_a_sticky_error_fails_the_rest_of_its_gpu_and_names_the_first_fault(faulty, tmp_path):
    out = tmp_path / "result.json"
    done = faulty("--devices=0", "--benchmark_filter=D2D/sticky|H2H/faults/good/", f"--benchmark_out={out}")
    assert done.returncode == 1
    results = Results(out.read_text())
    found = outcomes(results)
    assert found["before"] == found["good"] == ""
    assert "illegal memory access" in found["writes_to_nowhere"]
    problem = results.context["gpubench.gpu.0.problem"]
    assert problem == found["writes_to_nowhere"] + ", in D2D/sticky/writes_to_nowhere/gpu:0"
    assert found["after"] == f"GPU 0 had failed: {problem}"
    assert results.context["gpubench.gpu.0.status"] == "failed"
