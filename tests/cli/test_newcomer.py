"""tests/faulty/newcomer.cpp is one file with an axis and a counter of its own, which no other code knows."""

import json
import re
from datetime import datetime, timedelta

CHOSEN = ("--benchmark_filter=newcomer", "--axis=slices=1,2,4", "--benchmark_repetitions=5")


def test_it_appears_in_the_console_and_on_the_page(faulty, report, tmp_path):
    result = tmp_path / "result.json"
    console = faulty(*CHOSEN, f"--benchmark_out={result}").stdout
    assert re.search(r"slices.*a slice", console)
    assert re.search(r"H2H/newcomer.*std::memcpy", console.partition("Conclusion")[2])

    assert report("plot", result, "--out", tmp_path, "--svg").code == 0
    chart = (tmp_path / "H2H-newcomer.svg").read_text(encoding="utf-8")
    assert all(words in chart for words in ("Slices", "wasteful", "once"))
    page = (tmp_path / "index.html").read_text(encoding="utf-8")
    for words in ("Does one file suffice?", "<code>std::memcpy</code>", "4 slices", "A slice"):
        assert words in page


def test_it_is_in_the_verdict(faulty, report, tmp_path):
    chosen = ("--suite=nightly", "--benchmark_filter=newcomer", "--benchmark_format=json")
    measured = faulty(*chosen, env={"CUDA_VISIBLE_DEVICES": ""}).stdout

    (tmp_path / "history").mkdir()

    def night(day, folder=tmp_path):
        """The first repetition again and again, on another night, so that this machine's noise decides nothing."""
        document = json.loads(measured)
        context = document["context"]
        context["date"] = (datetime.fromisoformat(context["date"]) + timedelta(days=day)).isoformat()
        del context["gpubench.filter"]
        first = dict(document["benchmarks"][0])
        for row in document["benchmarks"]:
            row |= {"real_time": first["real_time"], "bytes_per_second": first["bytes_per_second"]}
        path = folder / f"night{day}.json"
        path.write_text(json.dumps(document))
        return path

    for day in range(-12, -2):
        night(day, folder=tmp_path / "history")
    verdict = report("check", night(-1), "--history", tmp_path / "history")
    assert verdict.code == 3  # Only because it has no GPU.
    assert "1 judged against up to 10 good nights" in verdict.out


def test_its_ordinary_benchmark_is_named_on_the_page(faulty, report, tmp_path):
    faulty("--benchmark_filter=newcomer/once|ordinary_fill/64", f"--benchmark_out={tmp_path}/result.json")
    assert report("plot", tmp_path / "result.json", "--out", tmp_path).code == 0
    assert "ordinary_fill/64" in (tmp_path / "index.html").read_text(encoding="utf-8")
