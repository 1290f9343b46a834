import contextlib
import ctypes
import os
import resource
import signal
import subprocess
import sys

import pytest

from cli.program import Results, child_of, message, wait_for

pytestmark = pytest.mark.gpu
BRIEF = ("--devices=0", "--benchmark_repetitions=1")
EVERY_KIND = (
    "--benchmark_filter=2./(copy|cached|read|write|latency).*bytes:(4096|1073741824)/|count:64/|1080.*copies:2/"
    "|staged.*:16777216|threads:256|concurrent.*:1048576|Alloc/device|Footprint/(startup|heap)"
)

START_CUDA = """
import ctypes, sys
cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
assert cuda.cuInit(0) == cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == cuda.cuCtxSetCurrent(context) == 0
"""

HOLD_MEMORY = f"""{START_CUDA}
free, total, memory = ctypes.c_size_t(), ctypes.c_size_t(), ctypes.c_void_p()
cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total))
print(cuda.cuMemAlloc_v2(ctypes.byref(memory), ctypes.c_size_t(free.value - int(sys.argv[1]))), flush=True)
sys.stdin.read()
"""

KEEP_ALLOCATING = f"""{START_CUDA}
pieces = [ctypes.c_void_p() for _ in range(1000)]
print("started", flush=True)
while True:
    for piece in pieces:
        assert cuda.cuMemAlloc_v2(ctypes.byref(piece), ctypes.c_size_t(2 << 20)) == 0
    for piece in pieces:
        assert cuda.cuMemFree_v2(piece) == 0
"""


@contextlib.contextmanager
def leaving_free(size):
    command = [sys.executable, "-c", HOLD_MEMORY, str(size)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        assert holder.stdout.readline() == "0\n"
        yield


@contextlib.contextmanager
def running(process, until):
    """Yields once the process has printed that text."""
    with process:
        try:
            assert any(until in line for line in process.stdout)
            yield process
        finally:
            process.kill()


def assert_marked_shared(results):
    if "gpubench.driver_version" in results.context:
        assert all(row["other_processes"] >= 1 for row in results.measured if "H2H" not in row["name"])


@pytest.mark.parametrize("gib", [2, 1])
def test_with_little_memory_left_cases_run_or_are_skipped(gpubench, gib):
    with leaving_free(gib << 30):
        results = gpubench.results(*BRIEF, EVERY_KIND)
    assert all("memory" in message(row) for row in results.skipped)
    assert any("D2D/copy/kernel/gpu:0/bytes:1073741824" in row["name"] for row in results.skipped)
    assert any("D2D/cached/kernel/gpu:0/bytes:4096" in row["name"] for row in results.measured)
    assert_marked_shared(results)


@pytest.mark.parametrize("mib", [16, 200])
def test_with_no_room_for_a_context_the_gpu_is_busy(gpubench, mib):
    with leaving_free(mib << 20):
        results = gpubench.results(*BRIEF, "--suite=quick")
    assert results.context["gpubench.gpu.0.status"] == "busy"
    assert len(results.skipped) == 4


def test_a_limit_on_open_files_is_named(gpubench):
    done = gpubench(*BRIEF, "--suite=quick", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (20, 20)))
    assert done.returncode == 2
    assert "ulimit -n" in done.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="the limit counts all of a user's threads, so it takes a user of its own")
def test_with_few_threads_cases_run_or_name_the_limit(gpubench):
    def limit():
        resource.setrlimit(resource.RLIMIT_NPROC, (16, 16))
        os.setuid(54321)

    results = gpubench.results(*BRIEF, EVERY_KIND, preexec_fn=limit)
    assert all("ulimit -u" in message(row) for row in results.skipped)
    assert results.of("staged")[0] in results.measured


def test_beside_a_run_that_copies_all_the_while_figures_are_marked(gpubench):
    neighbour = gpubench.start(*BRIEF, "--benchmark_filter=D2D/copy/kernel.*824", "--benchmark_min_time=100")
    with running(neighbour, until="Rates are"):
        results = gpubench.results("--devices=0", "--suite=quick")
        assert neighbour.poll() is None
    assert len(results.measured) == 4 * 7
    assert_marked_shared(results)


def test_a_neighbour_that_keeps_allocating_is_no_leak(gpubench):
    neighbour = subprocess.Popen([sys.executable, "-c", KEEP_ALLOCATING], stdout=subprocess.PIPE, text=True)
    with running(neighbour, until="started"):
        results = gpubench.results("--devices=0", "--benchmark_filter=Alloc/(device|pinned)")
        assert neighbour.poll() is None
    assert len({row["name"] for row in results.measured}) == 3 * 4 + 2 * 2


def test_serialised_launches_run_ungated(gpubench):
    results = gpubench.results(*BRIEF, EVERY_KIND, env={"CUDA_LAUNCH_BLOCKING": "1"})
    assert {row["gated"] for row in results.measured if "gated" in row} == {0}


def test_without_nvml_its_facts_are_absent(gpubench, tmp_path):
    (tmp_path / "libnvidia-ml.so.1").touch()
    search = f"{tmp_path}:{os.environ.get('LD_LIBRARY_PATH', '')}"
    results = gpubench.results(*BRIEF, "--suite=quick", env={"LD_LIBRARY_PATH": search})
    assert len(results.measured) == 4
    assert "gpubench.gpu.0.link_peak" not in results.context
    assert not any({"link_width", "throttled", "other_processes"} & row.keys() for row in results.rows)


def test_one_cpu_is_enough(gpubench):
    cpu = min(os.sched_getaffinity(0))
    cases = "--benchmark_filter=staged.*:16777216|concurrent.*:1048576|D2D/copy.*:4096/"
    results = gpubench.results(*BRIEF, cases, preexec_fn=lambda: os.sched_setaffinity(0, {cpu}))
    assert len(results.measured) == 14
    assert results.context["gpubench.gpu.0.cpus"] == str(cpu)


def test_pinning_works_without_huge_pages(gpubench):
    def disable_huge_pages():
        pr_set_thp_disable = 41
        assert ctypes.CDLL(None).prctl(pr_set_thp_disable, 1, 0, 0, 0) == 0

    cases = ("--benchmark_filter=huge_pages|copy/pinned", "--axis=bytes=16MiB")
    assert len(gpubench.results(*BRIEF, *cases, preexec_fn=disable_huge_pages).measured) == 3


def test_sigint_in_mid_case_keeps_the_finished_ones(gpubench, tmp_path):
    out = tmp_path / "result.json"
    process = gpubench.start(
        *BRIEF, "--benchmark_filter=D2D/(copy.*:4096/|cached)", "--benchmark_min_time=0.2", f"--benchmark_out={out}"
    )
    with running(process, until="memcpy"):
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == -signal.SIGINT
    results = Results(out.read_text())
    assert results.context["gpubench.complete"] == "false"
    assert results.measured
    assert not results.failed


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_the_footprint_probe_is_not_left_behind(gpubench, stop):
    with running(gpubench.start(*BRIEF, "--benchmark_filter=Footprint/heap"), until="Rates are") as process:
        wait_for(lambda: child_of(process.pid, "footprint"))
        process.send_signal(stop)
        assert process.wait(20) == -stop
        wait_for(lambda: not child_of(process.pid, ""))
