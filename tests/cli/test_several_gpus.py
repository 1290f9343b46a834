"""The whole program on several GPUs: on the rig's eight, and on real ones where the machine has them."""

import collections
import re

import pytest

from cli.program import BINARY, Program, count_gpus, message

pytestmark = pytest.mark.gpu
ONCE = "--benchmark_dry_run"
SOME = (ONCE, "--benchmark_filter=(D2D|P2P)/copy/memcpy|H2D/copy/pinned|all_to_one/kernel", "--axis=bytes=1MiB")
# A GPU's own cases have a process and a budget to themselves, so in the longest suite one GPU stands for all.
SUITES = {
    "quick": [],
    "nightly": [],
    "burn_in": ["--axis=seconds=1"],
    "all": ["--benchmark_filter=gpu:1/|P2P|concurrent"],
}


class Rig(Program):
    def __init__(self, folder):
        super().__init__(BINARY.parent / "tests" / "rig" / "gpubench_rig")
        self.folder = folder

    def __call__(self, *arguments, env=None, **options):
        own = {"GPUBENCH_RIG_FOLDER": str(self.folder), "CUDA_VISIBLE_DEVICES": "0,1,2,3,4,5,6,7"}
        return super().__call__(*arguments, env=own | (env or {}), **{"timeout": 600} | options)

    def logged(self, kind):
        """What follows the process and the kind in each such line."""
        lines = [line.split(" ", 2) for line in (self.folder / "log").read_text().splitlines()]
        return [line[-1] for line in lines if line[1] == kind]


@pytest.fixture
def rig(tmp_path):
    program = Rig(tmp_path)
    yield program
    assert program.logged("broken") == []


@pytest.fixture(params=["rig", "real"])
def node(request, gpubench):
    if request.param == "rig":
        return request.getfixturevalue("rig")
    if count_gpus() < 2:
        pytest.skip("one GPU")
    return gpubench


def gpus_in(row):
    return [int(index) for index in re.findall(r"/(?:gpu|peer):(\d+)", row["name"])]


@pytest.mark.parametrize("name", SUITES)
def test_every_suite_is_verified_and_fits_the_budget(node, name):
    suite = (f"--suite={name}", *SUITES[name])
    results = node.results(ONCE, *suite, timeout=600)
    assert [row["name"] for row in results.samples] == node(*suite, "--benchmark_list_tests").stdout.split()
    assert [message(row) for row in results.skipped if " memory, and " in message(row)] == []


def test_a_total_is_over_one_window_and_has_each_gpus_share(node):
    cases = "--benchmark_filter=_to_(one|all)/.*gpu:0|all_to_all|Duplex/concurrent"
    results = node.results(cases, "--benchmark_repetitions=2")
    if any("cannot reach" in message(row) for row in results.skipped) and not isinstance(node, Rig):
        pytest.skip("no peer access")
    assert collections.Counter(tuple(row["name"].split("/")[1:3]) for row in results.measured) == {
        (experiment, method): 2
        for experiment in ("all_to_one", "one_to_all", "all_to_all", "concurrent")
        for method in ("memcpy", "kernel")
    }
    gpus = results.context["gpubench.gpus"].split(",")
    for row in results.measured:
        shares = {key: rate for key, rate in row.items() if re.fullmatch(r"gpu\d+_bytes_per_second", key)}
        assert sorted(shares) == sorted(f"gpu{gpu}_bytes_per_second" for gpu in gpus[len(gpus_in(row)) :])
        # Over several windows, the GPU that finishes last need not always be the same.
        assert 0.8 < row["bytes_per_second"] / (len(shares) * min(shares.values())) < 1.000001


def test_the_console_fits(node):
    lines = node(*SOME).stdout.splitlines()
    assert max(map(len, lines)) <= 100
    assert "Each GPU, in the last case of each experiment" in lines


def test_a_nightly_run_pays_for_everything_once(rig):
    rig.results(ONCE, "--suite=nightly")
    assert collections.Counter(rig.logged("context")) == {str(gpu): 2 for gpu in range(8)}
    assert rig.logged("shared") == []
    assert sorted(rig.logged("enable")) == [f"{a} {b}" for a in range(8) for b in range(8) if a != b]
    assert rig.logged("disable") == []
    events = [line.split()[:2] for line in (rig.folder / "log").read_text().splitlines()]
    for process in {process for process, _ in events}:
        assert "unpin pin" not in " ".join(kind for own, kind in events if own == process and "pin" in kind)


def test_without_peer_access_copies_pass_through_the_host(rig):
    results = rig.results(ONCE, "--devices=2,5", "--benchmark_filter=P2P", env={"GPUBENCH_RIG_PEERS": "0"})
    measured = {(*row["name"].split("/")[1:3], row["direct"]) for row in results.measured}
    assert measured == {("copy", "memcpy", 0), ("duplex", "memcpy", 0)}
    assert set(rig.logged("context")) == {"2", "5"}


@pytest.mark.parametrize(
    ("fault", "first_fault"), [("sticky 3 3", "ECC"), ("hang 3 3", "it hung"), ("lost 3 3", "launch failure")]
)
def test_a_fault_lands_on_its_own_gpu_alone(rig, fault, first_fault):
    # The limit also holds for the start of the workers, which takes 2 to 3 s.
    results = rig.results(*SOME, "--devices=1,3,4,6", "--timeout=15", code=1, env={"GPUBENCH_RIG_FAULT": fault})
    for row in results.samples:
        assert (row in results.failed) == (gpus_in(row)[0] == 3)
        assert (first_fault in message(row)) == (3 in gpus_in(row) or "all_to_one" in row["name"])
    assert [results.context[f"gpubench.gpu.{gpu}.status"] == "ok" for gpu in "1346"] == [True, False, True, True]
    assert first_fault in results.context["gpubench.gpu.3.problem"]


@pytest.mark.parametrize("fault", ["sticky 3 3", "lost 3 3"])
def test_a_fault_among_pairs_is_traced_to_its_gpu(rig, fault):
    cases = ("--benchmark_filter=P2P/copy/memcpy", "--axis=bytes=1MiB")
    results = rig.results(ONCE, *cases, "--devices=0,1,2,3", code=1, env={"GPUBENCH_RIG_FAULT": fault})
    assert all(bool(message(row)) == (3 in gpus_in(row)) for row in results.samples)
    assert [gpu for gpu in range(4) if results.context[f"gpubench.gpu.{gpu}.status"] != "ok"] == [3]


@pytest.mark.parametrize(
    ("hang", "fault", "hung"),
    [
        ("init", "", "13"),
        ("always 3", "", "3"),
        ("later 3", "", "3"),
        ("last 3", "sticky 3 3", "3"),
        ("last 3", "", "3"),
    ],
    ids=["at the start for all", "at the start", "in a worker", "after a fault", "at the end"],
)
def test_a_run_ends_with_its_results_although_nvml_hangs(rig, hang, fault, hung):
    settings = {"GPUBENCH_RIG_NVML_HANGS": hang, "GPUBENCH_RIG_FAULT": fault}
    results = rig.results(ONCE, "--suite=quick", "--devices=1,3", "--timeout=5", code=bool(fault), env=settings)
    assert [gpus_in(row) for row in results.measured].count([1]) == 4
    assert len(results.measured) == (4 if fault else 8)
    for gpu in "13":
        assert (f"gpubench.gpu.{gpu}.nvml_hung" in results.context) == (gpu in hung)
        assert (f"gpubench.gpu.{gpu}.after.celsius" in results.context) == (gpu not in hung)


def test_pairs_are_measured_although_nvml_no_longer_starts_after_a_fault(rig):
    settings = {"GPUBENCH_RIG_NVML_HANGS": "again 3", "GPUBENCH_RIG_FAULT": "sticky 3 3"}
    results = rig.results(*SOME, "--devices=1,3,4", "--timeout=8", code=1, env=settings)
    assert {gpus_in(row)[0] for row in results.failed} == {3}
    assert [gpus_in(row) for row in results.measured if "P2P" in row["name"]] == [[1, 4], [4, 1]]
    assert not [key for key in results.context if key.endswith("nvml_hung")]


def test_a_gpu_that_keeps_cuda_from_starting_again_gets_no_healthy_pair_blamed(rig):
    cases = ("--benchmark_filter=P2P/copy/memcpy", "--axis=bytes=1MiB")
    results = rig.results(ONCE, *cases, "--devices=0,1,2,3", code=1, env={"GPUBENCH_RIG_FAULT": "wedged 3 3"})
    assert [3 in gpus_in(row) for row in results.failed] == [True]
    assert any("did not start" in message(row) for row in results.skipped)


def test_a_free_that_frees_nothing_is_a_leak(rig):
    cases = ("--benchmark_filter=Alloc/device/malloc", "--axis=bytes=4KiB", "--devices=0")
    results = rig.results(ONCE, *cases, code=1, env={"GPUBENCH_RIG_FAULT": "leak 0"})
    assert [message(row).partition(":")[0] for row in results.samples] == ["leak"]


def test_a_busy_gpu_is_recorded_as_busy(rig):
    results = rig.results(*SOME, "--devices=1,3,4", env={"GPUBENCH_RIG_FAULT": "busy 3"})
    assert results.context["gpubench.gpu.3.status"] == "busy"
    for row in results.samples:
        assert ("GPU 3 is busy" in message(row)) == (3 in gpus_in(row) or "all_to_one" in row["name"])
