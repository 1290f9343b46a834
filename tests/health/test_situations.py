"""What happens to operators, and the right verdict for each: one node's nights, judged in memory.

test_fleet.py has the situations that need files, clocks or several nodes, and test_findings.py the exact findings.
"""

# ruff: noqa: E501 A table reads best with one row on a line.

from typing import NamedTuple

import pytest

from gpubench_report.health.export.text import node_lines
from gpubench_report.health.rules.findings import Severity
from health.nodes import CLEAN, COPY, card, counts
from health.trials import LINK, live, night


class Row(NamedTuple):
    """`nights` end with the one that is judged. `blamed` are the GPUs that do not pass, where that matters.

    The text must have the `words`, or lack those after a `!`.
    """

    title: str
    nights: list[dict]
    code: int
    words: str = ""
    blamed: set[int] | None = None


def n(count=1, gpus=1, **changes):
    return [{"gpus": gpus, **changes}] * count


def all_cards(gpus, **facts):
    return {"cards": dict.fromkeys(range(gpus), facts)}


def pairs(value, *chosen):
    return {f"/gpu:{a}/peer:{b}/": value for pair in chosen for a, b in (pair, pair[::-1])}


def pairs_of(gpu, value):
    return {f"P2P&/gpu:{gpu}/": value, f"/peer:{gpu}/": value}


def at_share(share):
    return {"speed": {"P2P": share / 0.78}, "counters": {"P2P": {"direct": 1, "peak_fraction": share}}}


def joined(gpus, kind, **others):
    return {f"pair.{a}.{b}.kind": others.get(f"_{a}{b}", kind) for a in range(gpus) for b in range(a + 1, gpus)}


def also(state, speed):
    return state | {"speed": speed | state["speed"]}


def rented(number, **changes):
    return n(**card(uuid=f"GPU-rented-{number}"), **changes)


CLOUD = [each for number in range(6) for each in rented(number)]
BRIDGED = pairs(1, (0, 1), (2, 3)) | {"P2P": 0.07}
THROUGH_HOST = {"speed": {"P2P": 0.06}, "counters": {"P2P": {"direct": 0}}}
X8 = {"counters": {"H2D&gpu:0": {"link_width": 8}, "D2H&gpu:0": {"link_width": 8}, "Duplex&gpu:0": {"link_width": 8}}}
X8 |= {"speed": {"H2D/copy&gpu:0": 0.5, "D2H&gpu:0": 0.5, "Duplex&gpu:0": 0.5}}
NO_LINK = {"link_width": None, "link_generation": None}
T4 = card(name="Tesla T4", memory_peak=320e9)
BUSY_7 = {"counters": {"/gpu:7/": {"other_processes": 1}}}
BUSY_LINK = {"scatter": {"H2D/copy": 0.06, "D2H": 0.06, "Duplex": 0.06}}
HOGGED = {"speed": {"H2D/copy": 0.5, "D2H/copy": 0.5, "Duplex": 0.5, "H2D/latency": 0.75}, "bursts": True}
HOGGED |= {"scatter": {"H2D/copy": 0.024, "D2H/copy": 0.024, "Duplex": 0.024}}
HOGGED_H2D = {"speed": {"H2D/copy": 0.8}, "scatter": {"H2D/copy": 0.024}, "bursts": True}
CAPPED = card(power_limit_watts=350, default_power_limit_watts=700)
SXM, V100 = {"name": "NVIDIA A100-SXM4-80GB"}, {"name": "Tesla V100-SXM2-32GB"}
BRIDGE = {"name": "NVIDIA RTX A6000", "nvlinks": 4, "nvlink_speed": 14.062e9}
WRONG = {"failed": {COPY: "wrong data at offset 7"}}
HELD = "cudaErrorDevicesUnavailable: CUDA-capable device(s) is/are busy or unavailable"

# fmt: off
SITUATIONS = [
    # 1. Use every reference: history, siblings, predecessor, other pairs, the peak. Judge each method.
    Row("first night, one GPU of eight 15% slower", n(1, 8, speed={"D2D&gpu:3": 0.85}), 1, "typical of 8", {3}),
    Row("first night, one of two 5% slower", n(1, 2, speed={"D2D&gpu:1": 0.95}), 1, "typical of 2", {1}),
    Row("first night, three of four 6% slower", n(1, 4, speed={"D2D&gpu:0": 1, "D2D": 0.94}), 1, "", {1, 2, 3}),
    Row("one of four a little faster", n(1, 4, speed={"D2D&gpu:0": 1.03}), 0),
    Row("one of two always slower", n(30, 2, speed={"D2D/read&gpu:1": 0.93}), 1, "typical of 2", {1}),
    Row("one link of four at 70%", n(1, 4, speed={"D2H&gpu:2": 0.7}), 1, "D2H", {2}),
    Row("a GPU that is far from its CPUs", n(1, 2, speed={"H2D&gpu:1": 0.86}, **card(1, binding="none: no CPU")), 0),
    Row("two models in a node", n(1, 2, speed={"D2D&gpu:1": 0.9}, **card(1, name="NVIDIA Older")), 0),
    Row("1% slower than before", n(5) + n(speed={COPY: 0.99}), 1, "1.0% slower"),
    Row("a replacement 15% slower", n(10) + rented(0, speed={"D2D": 0.85}), 1, "the card before it"),
    Row("a replacement 7% slower, a month on", n(10) + 30 * rented(0, speed={"D2D": 0.93}), 1, "the card before it"),
    Row("a good replacement", n(10) + rented(0, speed={"D2D": 0.99}), 0, "it replaces GPU-node1-0"),
    Row("another card each night, tonight's slow", CLOUD + rented(9, speed={"D2D": 0.85}), 1, "the card before it"),
    Row("two slow cards in a row", CLOUD + rented(8, speed={"D2D": 0.9}) + rented(9, speed={"D2D": 0.9}), 1),
    Row("a good card after a slow one", CLOUD + rented(8, speed={"D2D": 0.85}) + rented(9), 0),
    Row("two cards take turns", 6 * (rented(0) + rented(1, speed={"D2D": 0.985})), 0, "25 judged against"),
    Row("the same, and one loses 1%", 6 * (rented(0) + rented(1)) + rented(0, speed={COPY: 0.99}), 1, "1.0% slower"),
    Row("a slow card is taken out, and put back", n(10) + n(speed={COPY: 0.98}) + rented(0) + n(speed={COPY: 0.98}), 1),
    Row("a card with wrong data is put back", n(**WRONG) + 3 * rented(0) + n(), 1, "fault: D2D/copy/kernel, 1 GiB: failed"),
    Row("one pair always at a tenth", n(3, 8, speed=pairs(0.1, (2, 5))), 1, "to GPU 5", {2, 5}),
    Row("bridges in pairs, the rest over PCIe", n(3, 4, speed=BRIDGED), 0),
    Row("the same, with the topology", n(1, 4, speed=BRIDGED, **joined(4, "pcie", _01="nvlink", _23="nvlink")), 0),
    Row("the same, with one GPU held", n(1, 4, speed=BRIDGED, failed={":3/": HELD}), 3, "exclusive", {3}),
    Row("one bridge at half speed", n(1, 4, speed=BRIDGED | pairs(0.5, (2, 3))), 1, "", {2, 3}),
    Row("one pair off the NVSwitch", n(1, 4, **joined(4, "nvswitch", _12="pcie")), 1, "not the NVSwitch", {1, 2}),
    Row("every pair on the NVSwitch at a tenth", n(1, 4, **at_share(0.1), **joined(4, "nvswitch")), 1, "Node: regression", set()),
    Row("the only NVLink pair at 40%", n(9, 2, **at_share(0.4), **joined(2, "nvlink")), 3, "theoretical peak"),
    Row("the same at 70%", n(1, 2, **at_share(0.7), **joined(2, "nvlink")), 0),
    Row("the only PCIe pair at 30%", n(1, 2, **at_share(0.3), **joined(2, "pcie")), 0),
    Row("first night, cudaMemcpy at a tenth", n(speed={"memcpy": 0.1, "pinned": 0.1}), 1, "theoretical peak"),
    Row("first night, memset alone at half", n(speed={"memset": 0.5}), 3, "D2D/write/memset"),
    Row("every pair of H100s through the host", n(1, 4, **THROUGH_HOST), 3, "every pair of GPUs goes through the host"),
    Row("the same on GeForce", n(1, 2, **THROUGH_HOST, **all_cards(2, name="NVIDIA GeForce RTX 4090")), 0),
    # 2. Blame no more than is at fault.
    Row("all pairs of GPU 2 halve", n(5, 8) + n(1, 8, speed=pairs_of(2, 0.5)), 1, "from GPU 0 to GPU 2", {2}),
    Row("the same on a first night of four", n(1, 4, speed=pairs_of(2, 0.5)), 1, "", {2}),
    Row("all pairs of two GPUs", n(5, 8) + n(1, 8, speed=pairs_of(2, 0.6) | pairs_of(6, 0.6)), 1, "", {2, 6}),
    Row("one of two is slow, and their pair with it", n(5, 2) + n(1, 2, speed={"D2D&gpu:1": 0.85, "P2P": 0.85}), 1, "", {1}),
    Row("a small loss does not explain a halved pair", n(5, 2) + n(1, 2, speed={"D2D&gpu:1": 0.97, "P2P": 0.5}), 1, "", {0, 1}),
    Row("all pairs of all GPUs", n(5, 4) + n(1, 4, speed={"P2P": 0.5}), 1, "Node: regression", set()),
    Row("a GPU fails, and its pairs with it", n(2, 2) + n(1, 2, failed={":1/": "launch failed"}), 1, "", {1}),
    Row("a GPU is lost in the run", n(2, 4) + n(1, 4, without=[":1/"], **card(1, status="lost")), 1, "lost", {1}),
    Row("GPU 7 busy", n(5, 8) + n(1, 8, speed={":7/": 0.5}, **BUSY_7), 3, "another process", {7}),
    Row("GPU 7 busy, GPU 0's memory down 30%", n(5, 8) + n(1, 8, speed={"D2D&gpu:0": 0.7}, **BUSY_7), 1, "", {0, 7}),
    Row("GPU 7 busy, GPU 0's link down 80%", n(5, 8) + n(1, 8, speed={"D2H&gpu:0": 0.2}, **BUSY_7), 1, "", {0, 7}),
    Row("a tenant behind a container", n(2, 2) + n(1, 2, speed={":1/": 0.6}, **card(1, tenant=True)), 3, "", {1}),
    Row("exclusive mode", n(2, 2) + n(1, 2, skipped={":1/": "busy"}, **card(1, status="busy")), 3, "exclusive", {1}),
    Row("exclusive mode, by version 0.1", n(2, 2) + n(1, 2, failed={":1/": HELD}), 3, "exclusive", {1}),
    # 3. Noise excuses only what noise can explain.
    Row("a pair falls to the host's path", n(5, 2) + n(1, 2, scatter={"P2P": 0.056}, **THROUGH_HOST), 1, "through the host"),
    Row("an NVLink pair halves, with scatter", n(5, 2) + n(1, 2, speed={"P2P": 0.5}, scatter={"P2P": 0.06}), 1),
    Row("memory 20% slower, with scatter", n(5) + n(speed={COPY: 0.8}, scatter={COPY: 0.05}), 1),
    Row("memory only scattered", n(5) + n(scatter={COPY: 0.05}), 3, "too noisy"),
    Row("a link 30% slower, with scatter", n(5) + n(speed={"D2H": 0.7}, **BUSY_LINK), 3, "busy neighbours"),
    Row("a link 80% slower, with scatter", n(5, **BUSY_LINK) + n(speed={"D2H": 0.2}, **BUSY_LINK), 1),
    Row("a busy link was 10% slower for five nights", n(10, **BUSY_LINK) + n(5, speed={"H2D/copy": 0.9}, **BUSY_LINK) + n(**BUSY_LINK), 0),
    Row("two lucky nights on a busy link", n(8, **BUSY_LINK) + n(2, speed={"Duplex": 1.1}, **BUSY_LINK) + n(9, **BUSY_LINK), 0),
    Row("neighbours halve a link for months", n(10, bursts=True) + n(70, **HOGGED), 3, "the host's memory"),
    Row("they slow one direction only", n(10, bursts=True) + n(9, **HOGGED_H2D), 3, "the host's memory"),
    Row("they leave again", n(10, bursts=True) + n(9, **HOGGED) + n(bursts=True), 0),
    Row("they were always there", n(12, **HOGGED_H2D | {"speed": {"H2D/copy": 0.9}}), 0),
    Row("they hide a link that lost 10%", n(10, **HOGGED) + n(**also(HOGGED, {"H2D/burst": 0.907})), 1, "H2D/burst"),
    Row("they hide one link of four at 80%, on a first night", n(1, 4, **also(HOGGED, {"burst&gpu:2": 0.8})), 1, "typical of 4"),
    Row("the direction that they leave calm lost 10%", n(10, bursts=True) + n(**also(HOGGED_H2D, {"D2H/copy": 0.9})), 1, "D2H/copy"),
    Row("large transfers alone lose 10%, on a quiet host", n(10, bursts=True) + n(bursts=True, speed={"H2D/copy": 0.9}), 1),
    Row("one size is steadily slow, and the other scatters", n(10) + n(speed={"H2D/copy/pinned": 0.9}, scatter={"H2D/copy/pinned&:2684": 0.06}), 3, "busy neighbours"),
    Row("a host's cache does not shield its bursts", n(10, bursts=True) + n(9, **also(HOGGED, {"burst": 0.7}) | {"scatter": HOGGED["scatter"] | {"burst": 0.024}}), 3),
    Row("neighbours take three quarters", n(10, bursts=True) + n(**HOGGED | {"speed": dict.fromkeys(LINK, 0.25)}), 3),
    Row("they cannot leave a tenth", n(10, bursts=True) + n(**HOGGED | {"speed": {"pinned": 0.1}}), 1),
    Row("first night, they hide a broken link", n(**also(HOGGED, {"burst": 0.1})), 1, "burst/kernel: 2.40 GB/s"),
    Row("a slow link is mended while they stay", n(10, bursts=True) + n(9, bursts=True, speed={"D2H": 0.9}) + n(**HOGGED), 3),
    Row("only the latency is measured, on a busy host", n(10) + n(filter="latency", without=["copy"], speed={"H2D/latency": 0.75}), 3, "busy neighbours"),
    Row("bursts lose one tick of a coarse timer", n(10, bursts=True) + n(20, bursts=True, speed={"burst": 0.95}), 0),
    Row("a job of microseconds 12% slower", n(10) + n(8, speed={"cached": 0.88}), 0),
    Row("a job of microseconds 30% slower", n(10) + n(speed={"cached": 0.7}), 1),
    Row("serialised launches", n(5) + n(speed={"D2D": 0.9}, counters={"D2D": {"gated": 0}}), 3, "serialised"),
    Row("an interrupted run", n(5) + n(complete=False, without=["D2D"]), 3, "interrupted", {0}),
    Row("shared nights teach nothing", n(10, speed={"/": 1.05}, **card(tenant=True)) + n(), 0),
    # 4. A change in what the hardware is, is a finding.
    Row("x8 in 7 of 15 samples", n(counters={"H2D/copy": {"link_width": [8] * 7 + [16] * 8}}), 1, "PCIe 4.0 x8"),
    Row("a generation less", n(2) + n(counters={"D2H": {"link_generation": 3}}), 1, "it used to have PCIe 4.0 x16"),
    Row("an idle generation in one sample", n(2) + n(counters={"D2H": {"link_generation": [1] + [4] * 14}}), 0),
    Row("less memory", n(2) + n(20, **card(memory_bytes=70 * 2**30)), 1, "70 GiB of memory; it used to have 80 GiB"),
    Row("a little less memory", n(2) + n(**card(memory_bytes=79 * 2**30)), 0),
    Row("fewer multiprocessors", n(2) + n(**card(multiprocessors=114)), 1, "114 multiprocessors"),
    Row("fewer than its siblings", n(1, 4, **card(2, multiprocessors=114)), 1, "most GPUs of its model have 132", {2}),
    Row("ECC goes off", n(5) + n(30, speed={"D2D": 1.03}, **card(ecc=False)), 3, "ECC on -> off"),
    Row("ECC goes off, and on again", n(5) + n(30, speed={"D2D": 1.03}, **card(ecc=False)) + n(), 0),
    Row("ECC goes off, accepted", n(5) + n(accepted="yes", **card(ecc=False)) + n(**card(ecc=False)), 0),
    Row("ECC goes on, which costs speed", n(5, **card(ecc=False)) + n(speed={"D2D": 0.9}), 3, "ECC off -> on"),
    Row("ECC off on one of four", n(1, 4, **card(1, ecc=False)), 3, "ECC is off", {1}),
    Row("a card becomes a MIG slice", n(5) + n(3, speed={"D2D": 0.14}, **card(uuid="MIG-1", mig=True, memory_peak=None, multiprocessors=16)), 3, "MIG off -> on"),
    Row("a card of another model", n(5) + n(**card(uuid="GPU-new", name="NVIDIA Older")), 3, "the model"),
    Row("a replacement with a narrower link", n(2) + n(**X8, **card(uuid="GPU-new", link_max_width=8)), 1, "card before it had"),
    Row("a GPU long gone", n(2, 2) + n(40), 1, "a GPU is missing: GPU-node1-1"),
    Row("a GPU that came back", n(2, 2) + n() + n(1, 2), 0, "a GPU is missing"),
    Row("fewer GPUs than expected", n(1, 2, expected_gpus=4), 1, "2 GPUs found, and 4 expected"),
    Row("no GPU at all", n(3, 0), 3, "no GPU"),
    Row("a case is gone", n(2) + n(20, without=[COPY]), 1, "missing from this run"),
    Row("a case is now skipped", n(2) + n(skipped={COPY: "does not fit"}), 3, "now skipped: does not fit"),
    Row("a case that was not asked for", n(2) + n(without=["Duplex"], suite="quick"), 0),
    Row("throttled, rates unchanged", n(5) + n(counters={"gpu": {"throttled": 1}}), 0, "throttling"),
    Row("wrong data", n(5) + n(**WRONG), 1, "regression (fault)"),
    Row("a month after wrong data", n(5) + n(**WRONG) + n(30), 1, "wrong data at offset 7 (1 night, last on"),
    # 5. A verdict never changes with time alone, and a healthy steady state passes.
    Row("a gain is lost", n(10) + n(30, speed={"D2D": 1.03}) + n(60), 1, "regression (slowdown)"),
    Row("a gain is lost, accepted", n(10) + n(30, speed={"D2D": 1.03}) + n(accepted="yes") + n(), 0),
    Row("an accepted GPU falls behind", n(1, 2, accepted="yes") + n(1, 2, speed={"D2D&gpu:1": 0.94}), 1, "", {1}),
    Row("6% slower from the night after an acceptance", n(5) + n(accepted="yes") + n(20, speed={"D2D": 0.94}), 1, "6.0% slower"),
    Row("an accepted night that was 3% fast", n(accepted="yes", speed={"D2D": 1.03}) + n(20), 0),
    Row("0.7% slower for long", n(10) + n(100, speed={"D2D": 0.993}), 1),
    Row("a link 3% slower for long", n(10) + n(60, speed={"H2D/copy": 0.97}), 1, "nights in a row"),
    Row("a slow decline from the start", [{"speed": {"D2D": 1 - day // 4 * 0.004}} for day in range(20)], 1),
    Row("a first night 3% fast", n(speed={"D2D": 1.03}) + n(60), 0),
    Row("a second night 10% slower", n() + n(speed={"D2D": 0.9}), 1),
    Row("a bad first night blunts nothing", n(speed={"D2D": 0.9}) + n(9) + n(speed={COPY: 0.99}), 1),
    Row("one lucky night", n(10) + n(speed={"D2D": 1.03}) + n(3), 0),
    Row("a faster driver rolled back", n(10) + n(6, speed={"D2D": 1.01}, driver_version="590") + n(), 1, "driver 590 -> 580.1"),
    Row("a T4 with ECC at 73%", n(3, speed={"D2D": 0.13}, **T4), 0),
    Row("a T4 with ECC at 50%", n(3, speed={"D2D": 0.089}, **T4), 1, "theoretical peak"),
    Row("an H100 at 73%", n(15, speed={"D2D": 0.81}), 3, "theoretical peak"),
    Row("always x8, in a slot of 8", n(3, **X8, **card(link_max_width=8, slot_width=8, link_peak=15.75e9)), 0),
    Row("always x8, slot unknown", n(3, **X8), 3, "the slot is not known"),
    Row("always x8, in a slot of 16", n(3, **X8, **card(slot_width=16)), 1, "card and slot support"),
    Row("always x8, beside one at x16", n(3, 2, **X8), 1, "x16", {0}),
    # 7. What was not measured again has not been mended.
    Row("a filtered run leaves the sick case out", n(5) + n(speed={COPY: 0.9}) + n(filter="H2D", without=["D2D"]), 1, "not measured healthy since"),
    Row("a sick GPU is busy", n(5) + n(speed={COPY: 0.9}) + n(**card(tenant=True)), 1),
    Row("a narrow link, then an interrupted run", n(2) + n(**X8) + n(complete=False, without=["/"]), 1, "x8"),
    Row("a filter leaves only the host's cases", n(filter="H2H", without=["gpu:"]), 3, "no case of any one GPU"),
    Row("the same after good nights", n(5) + n(filter="H2H", without=["gpu:"]), 3, "no case of any one GPU"),
    Row("a sick case is measured healthy", n(5) + n(speed={COPY: 0.9}) + n(filter="D2D", without=["H2D"]), 0),
    Row("a failed remap, then no counters", n(**counts(CLEAN | {"remap_failed": 1})) + n(3), 1, "not measured healthy since"),
    Row("a narrow link, then no word of the link", n(2) + n(counters={"2H": {"link_width": 8}}) + n(counters={"gpu": NO_LINK}), 1, "x8"),
    Row("an NVLink down, then no counters", n(**counts(CLEAN, {"nvlinks": 17})) + n(), 1, "NVLink is down"),
    Row("no counters, accepted", n(**counts(CLEAN | {"remap_pending": 1})) + n(accepted="yes") + n(), 0),
    # The card's own counters, and the scan.
    Row("the first night with counters and a scan", n(6) + n(scan={}, **counts(CLEAN, {"pcie_recoveries": 140})), 0),
    Row("an uncorrectable error in the run", n(**counts(CLEAN, {"ecc_uncorrected": 1})), 1, "nvidia-smi -r"),
    Row("one since last night, after a reboot", n(**counts(CLEAN)) + n(**counts(CLEAN | {"ecc_uncorrected_lifetime": 3})), 0, "has been reset since"),
    Row("one long ago, and no reset", n(9, **counts(CLEAN | {"ecc_uncorrected": 1})), 1, "since the driver was loaded"),
    Row("the same, accepted", n(accepted="yes", **counts(CLEAN | {"ecc_uncorrected": 1})) + n(2, **counts(CLEAN | {"ecc_uncorrected": 1})), 0),
    Row("the same, reset", n(**counts(CLEAN | {"ecc_uncorrected": 1})) + n(**counts(CLEAN)), 0, "warning: uncorrectable"),
    Row("corrected errors rise", n(**counts(CLEAN)) + n(**counts(CLEAN | {"ecc_corrected": 9})), 0, "warning: corrected"),
    Row("a failed remap", n(**counts(CLEAN | {"remap_failed": 1})), 1, "field diagnostic"),
    Row("a pending remap", n(**counts(CLEAN, {"remap_pending": 1})), 1, "reset it"),
    Row("the driver asks for a reboot", n(**counts(CLEAN, {"recovery_action": "node_reboot"})), 1, "Reboot the node"),
    Row("an NVLink goes down", n(**counts(CLEAN)) + n(9, **counts(CLEAN | {"nvlinks": 17})), 1, "NVLink is down"),
    Row("an NVLink goes down in the first run", n(**counts(CLEAN, {"nvlinks": 17})), 1, "began the run with 18"),
    Row("an NVLink recovers in the run", n(**counts(CLEAN, {"nvlink_recoveries": 1})), 1, "NVLink recoveries"),
    Row("a few PCIe replays", n(**counts(CLEAN, {"pcie_replays": 20})), 0),
    Row("Xid 79", n(**card(xids="79")), 1, "fallen off the bus"),
    Row("Xid 13", n(**card(xids="13")), 0, "warning: the driver reported Xid 13"),
    Row("a skipped scan", n(3, scan={}) + n(scan={}, skipped={"scan": "others use the GPU"}), 0, "skipped: others use"),
    Row("a scan with wrong data", n(scan={}, failed={"scan": "wrong data: 1 bit"}), 1, "Card/scan/kernel: failed"),
    Row("then a skipped one", n(scan={}, failed={"scan": "wrong data: 1 bit"}) + n(scan={}, skipped={"scan": "no"}), 1),
    Row("a slow region after an acceptance", n(scan={}, accepted="yes") + n(scan={"slowest_region_fraction": 0.4}), 1),
    Row("a slow region", n(scan={"slowest_region_fraction": 0.4}), 1, "one region ran at 40%"),
    Row("a scan 20% slower", n(5, scan={}) + n(scan={}, speed={"scan": 0.8}), 1, "Card/scan"),
    Row("a first scan at 40%", n(scan={}, speed={"scan": 0.4}), 1, "Card/scan/kernel: 720 GB/s"),
    Row("a first scan at 70% of the peak", n(scan={}, speed={"scan": 0.78}), 0),
    Row("first night, memset alone at a tenth", n(speed={"memset": 0.1}), 1, "fault: D2D/write/memset"),
    Row("200 remapped rows", n(**counts(CLEAN | {"remapped_rows_corrected": 200})), 0, "warning: it has had 200 remapped rows"),
    Row("a few old errors", n(**counts(CLEAN | {"remapped_rows_corrected": 3, "ecc_corrected_lifetime": 40})), 0, "!warning"),
    Row("200 remapped rows, accepted", n(accepted="yes", **counts(CLEAN | {"remapped_rows_corrected": 200})) + n(**counts(CLEAN | {"remapped_rows_corrected": 200})), 0, "!warning"),
    Row("an accepted error is reset, and another comes", n(accepted="yes", **counts(CLEAN | {"ecc_uncorrected": 1})) + n(**counts(CLEAN)) + n(**counts(CLEAN | {"ecc_uncorrected": 1})), 1),
    Row("an old fault orders nothing", n(**counts(CLEAN | {"remap_pending": 1})) + n(**counts(CLEAN)), 0, "!Drain"),
    Row("101 NVLink CRC errors in a minute", n(seconds=60, **counts(CLEAN | {"nvlink_crc_errors": 0}, {"nvlink_crc_errors": 101})), 0),
    Row("1000 of them in four seconds", n(seconds=3.8, **counts(CLEAN | {"nvlink_crc_errors": 0}, {"nvlink_crc_errors": 1000})), 1, "CRC"),
    *(Row(name, n(**counts(CLEAN | {name: 5}, {name: 6})), 1, "1 NVLink") for name in ("nvlink_replays", "nvlink_receive_errors", "nvlink_symbol_errors")),
    Row("Xid 150", n(**card(xids="150")), 1, "reset it"),
    Row("Xid 145", n(**card(xids="145")), 0, "warning"),
    Row("Xid 147", n(**card(xids="147")), 0, "!warning"),
    Row("software thermal throttling", n(**counts({"throttle_reasons": "software_thermal"})), 0, "warning: power or heat"),
    Row("the hardware's thermal slowdown", n(**counts({}, {"throttle_reasons": "hardware_thermal"})), 1, "slowdown: power or heat"),
    Row("a moment's slowdown as the clocks change", n(**counts({"throttle_reasons": "hardware_slowdown"}, {"throttle_reasons": "none"})), 0),
    Row("a burn-in that ends at 70%", n(scan={"held_fraction": 0.7}), 1, "it ended at 70%"),
    # What a card says of itself.
    Row("a lowered power limit", n(**CAPPED), 0, "warning: its power limit is 350 W; its default is 700 W"),
    Row("the same, accepted", n(accepted="yes", **CAPPED) + n(**CAPPED), 0, "!warning"),
    Row("and lowered further", n(accepted="yes", **CAPPED) + n(**card(power_limit_watts=250, default_power_limit_watts=700)), 0, "250 W"),
    Row("half its clock, with no recording", n(counters={"gpu": {"sm_clock_mhz": 990}}, **card(max_sm_clock_mhz=1980)), 0, "warning: its SM clock ran at 990 MHz"),
    Row("a GeForce below its greatest clock", n(**card(name="NVIDIA GeForce RTX 4090", max_sm_clock_mhz=2300, ecc=False)), 0, "!warning"),
    Row("ECC off on a server's card", n(**card(ecc=False)), 0, "warning: ECC is off"),
    Row("a card that is built with eight lanes", n(**X8, **card(name="NVIDIA GeForce RTX 5060 Ti", slot_width=16)), 0, "!warning"),
    Row("PCIe cards, of which two have a bridge", n(1, 3, cards={0: BRIDGE, 1: BRIDGE, 2: {"name": BRIDGE["name"], "before.nvlinks": 0}}), 0, "!warning"),
    Row("an SXM card with no data sheet has no NVLink", n(1, 3, cards={0: V100 | {"nvlinks": 6}, 1: V100 | {"nvlinks": 6}, 2: V100}), 1, "0 are active", {2}),
    Row("SXM cards with no NVLink at all", n(1, 2, **all_cards(2, name="NVIDIA A100-SXM4-80GB")), 0, "!warning"),
    Row("a consumer card reads 1% low with 4% of jitter", n(10) + n(speed={"D2D": 1.03}, scatter={"D2D": 0.04}), 3, "too noisy"),
    Row("the host's own memcpy falls to a tenth", n(10) + n(speed={"H2H": 0.1}), 0, "!H2H"),
    Row("a latency doubles", n(5) + n(speed={"D2D/latency": 0.5}), 1, "is 2.00 times as long as 50"),
    # Only the hardware can be at fault.
    Row("a version that lacks a case", n(2) + n(version="0.0.9", without=[COPY]), 0),
    Row("other sizes are asked for", n(2) + n(chosen_axes="bytes=1GiB", without=[":268435456"]), 0),
    Row("one GPU of four is asked for", n(2, 4) + n(chosen_gpus="0"), 0),
    Row("all four are asked for, and one is gone", n(2, 4) + n(1, 3, chosen_gpus="0,1,2,3"), 1, "a GPU is missing"),
    Row("MIG shows one slice", n(2, 2) + n(**card(uuid="MIG-1", mig=True, memory_peak=None, multiprocessors=16)), 3, "!fault"),
    Row("a tenant leaves no room for a context", n(2) + n(1, 0, without=["/"], complete=False, failure="no GPU is usable: out of memory"), 3, "another process"),
    Row("a limit on threads skips a case", n(2) + n(skipped={COPY: "cannot start a thread (ulimit -u)"}), 3, "ulimit -u"),
    Row("a limit on threads fails a case", n(failed={COPY: "Resource temporarily unavailable"}), 3, "Raise the process's limit"),
    Row("MIG shows one slice of eight GPUs", n(expected_gpus=8, **card(mig=True, memory_peak=None, multiprocessors=16)), 0),
    Row("the driver does not tell one card's NVLinks", n(1, 3, cards={0: SXM | {"nvlinks": 12}, 1: SXM | {"nvlinks": 12}, 2: SXM | {"nvml_hung": True}}), 3, "!NVLink"),
    Row("a limit of time is the GPU's", n(failed={COPY: "hung: past the limit of 60 s"}), 1),
    Row("the driver does not answer", n(**card(nvml_hung=True)), 3, "did not answer"),
    # A baseline never sinks by itself.
    Row("wrong data, accepted", n(5) + n(**WRONG) + n() + n(accepted="yes") + n(), 0, "!wrong"),
    Row("a warning is accepted, and then memory loses 2%", n(9) + n(**card(xids="79")) + n(accepted="yes") + n(speed={"D2D": 0.98}), 1),
    Row("a loss is accepted, and then 1% more", n(10) + n(accepted="yes", speed={"D2D": 0.9}) + n(speed={"D2D": 0.891}), 1),
    Row("a loss is accepted, and stays", n(10) + n(accepted="yes", speed={"D2D": 0.9}) + n(30, speed={"D2D": 0.9}), 0),
    Row("5% slower from the second night", n() + n(30, speed={"D2D": 0.95}), 1),
]
# fmt: on


@pytest.mark.parametrize("row", SITUATIONS, ids=lambda row: row.title)
def test_situation(row):
    *_, report = live(night(day, **changes) for day, changes in enumerate(row.nights))
    text = "\n".join(node_lines(report, everything=True))
    assert report.verdict.exit_code == row.code, text
    assert row.words[1:] not in text if row.words.startswith("!") else row.words in text, text
    assert all(each.next_step for each in report.findings if each.severity > Severity.NOTE), text
    if row.blamed is not None:
        assert {card.gpu.index for each, card in report.night.cards.items() if report.verdict_of(each)} == row.blamed
