import os
import re

import pytest

from cli.program import message

pytestmark = pytest.mark.gpu
ONCE = ("--devices=0", "--benchmark_repetitions=1")


def test_every_experiment_verifies_at_awkward_sizes(gpubench):
    axes = "bytes=1,70001 count=1,67 width=333 height=7 pixel_bytes=3 copies=1,5 rows=3 offset=13 threads=1,300 peer=0"
    arguments = (*ONCE, "--benchmark_filter=-Footprint", *(f"--axis={axis}" for axis in axes.split()))
    results = gpubench.results(*arguments)
    assert [row["name"] for row in results.samples] == gpubench(*arguments, "--benchmark_list_tests").stdout.split()
    assert [row["name"] for row in results.skipped if not re.search("/overlap/.*bytes:1/", row["name"])] == []


def test_sizes_beyond_4_gib(gpubench):
    results = gpubench.results(
        *ONCE, "--benchmark_filter=D2D/(copy|read|write)|D2H/copy/(pinned|staged)", "--axis=bytes=4294967299"
    )
    if results.skipped:
        pytest.skip("too little memory")
    assert len(results.measured) == 7


def test_no_rotating_case_beats_the_peak(gpubench):
    results = gpubench.results(*ONCE, "--benchmark_filter=D2D/(copy|read|write|pitched|cached)")
    assert all(0 < row["peak_fraction"] < 1 for row in results.measured if "/cached" not in row["name"])
    cached = [row for row in results.measured if "/cached/" in row["name"]]
    assert cached[0]["cached"] == 1
    assert not any("peak_fraction" in row for row in cached if "cached" in row)


def test_a_thin_region_is_not_served_by_the_cache(gpubench):
    shape = ("--axis=row_bytes=8KiB", "--axis=rows=1000", "--axis=pitch=1MiB")
    (row,) = gpubench.results(*ONCE, "--benchmark_filter=pitched/kernel", *shape).samples
    assert 0 < row["peak_fraction"] < 1


def test_traffic_is_counted_as_documented(gpubench):
    cases = (
        "D2D/copy/kernel|H2D/copy/pinned|Duplex/copy/memcpy|duplicate/(kernel|upload_each).*1080.*copies:2/|D2D/triad"
    )
    results = gpubench.results(*ONCE, f"--benchmark_filter={cases}", "--axis=bytes=1MiB")
    ratios = {
        "/".join(row["name"].split("/")[:2]): row["traffic_per_second"] / row["bytes_per_second"]
        for row in results.measured
    }
    assert ratios == pytest.approx(
        {"D2D/copy": 2, "H2D/copy": 1, "Duplex/copy": 1, "D2D/duplicate": 3 / 2, "H2D/duplicate": 1 / 2, "D2D/triad": 3}
    )


def test_no_burst_beats_the_link(gpubench):
    results = gpubench.results("--devices=0", "--suite=nightly", "--benchmark_filter=burst")
    assert {row["name"].partition("/")[0] for row in results.measured} == {"H2D", "D2H"}
    peak = float(results.context.get("gpubench.gpu.0.link_peak", "inf"))
    assert all(0 < row["fastest_bytes_per_second"] < peak for row in results.measured)


def test_the_console_fits_and_prints_pairs_as_a_matrix(gpubench):
    cases = "P2P|concurrent.*:1048576|duplicate.*1080.*:16|pitched|Duplex.*:4096"
    done = gpubench("--devices=0", "--benchmark_repetitions=2", f"--benchmark_filter={cases}", "--axis=peer=0")
    assert done.returncode == 0
    assert max(map(len, done.stdout.splitlines())) <= 100
    assert "memcpy, 256 MiB: payload\nGPU  peer 0" in done.stdout


def undisturbed(rows):
    if any(row.get("disturbed") or row.get("other_processes") for row in rows):
        pytest.skip("another process is using the GPU")
    return rows


def test_the_footprint_does_not_depend_on_what_ran_before(gpubench):
    def footprint(cases):
        rows = gpubench.results(*ONCE, "--benchmark_enable_random_interleaving", f"--benchmark_filter={cases}").measured
        footprints = undisturbed([row for row in rows if "used_bytes" in row])
        return {row["name"]: (row["used_bytes"], row.get("allocations")) for row in footprints}

    alone = footprint("Footprint")
    assert alone == footprint("Footprint|Alloc/(in|child)_kernel.*threads:256|Alloc/device|batch/.*count:64")
    assert [used for name, (used, _) in alone.items() if "hundred_news" in name] == [0, 0]


def test_many_small_workers_take_little_memory(gpubench):
    # With --axis a case may take all that is free, so only the process's own peak shows it.
    with gpubench.start(
        *ONCE, "--benchmark_filter=H2D/concurrent/pinned_own", "--axis=workers=64", "--axis=bytes=4KiB"
    ) as run:
        output = run.stdout.read()
        _, status, usage = os.wait4(run.pid, 0)
    assert status == 0
    assert "1 measured" in output
    assert usage.ru_maxrss < 2 << 20


def test_a_huge_heap_is_reserved_but_not_filled(gpubench):
    results = gpubench.results(*ONCE, "--benchmark_filter=Footprint/heap", "--axis=heap=12GiB")
    if len(results.skipped) == 3:
        pytest.skip("too little memory")
    assert "takes minutes" in message(results.skipped[0])
    assert undisturbed(results.of("reserve"))[0]["used_bytes"] >= 12 << 30
