"""The results as Markdown for people and as JSON for programs."""

import json
import os
import platform
from dataclasses import asdict

import psutil

from bench.figures import Result
from bench.scenarios import Scenario
from bench.stage import Options

Results = dict[Scenario, dict[str, Result]]

HEADINGS = {
    "p50_ms": "p50 ms",
    "p99_ms": "p99 ms",
    "switch_p99_ms": "Switch p99 ms",
    "server_cpu": "CPU %",
    "pss_mib": "PSS MiB",
    "driver_cpu": "Driver CPU %",
    "driver_lag_p99_ms": "Driver lag p99 ms",
    "kib_per_stream": "KiB a stream",
    "opened_per_second": "Opened a second",
    "posts_per_second": "Posts a second",
    "deliveries_per_second": "Deliveries a second",
}
_COST = ("server_cpu", "pss_mib", "driver_cpu", "driver_lag_p99_ms")
TABLES = {
    "latency": ("From post to delivery", ("p50_ms", "p99_ms", "switch_p99_ms", *_COST)),
    "idle": ("Idle streams", ("kib_per_stream", "server_cpu", "opened_per_second", "pss_mib")),
    "capacity": ("Capacity", ("deliveries_per_second", "posts_per_second", "p99_ms", *_COST)),
}


def machine() -> str:
    memory = psutil.virtual_memory().total / 2**30
    return (
        f"{os.cpu_count()} cores ({platform.machine()}), {memory:.0f} GiB, "
        f"{platform.system()} {platform.release()}, Python {platform.python_version()}"
    )


def as_json(results: Results, options: Options) -> str:
    scenarios = {
        scenario.name: {
            "team": asdict(scenario.team),
            "load": asdict(scenario.load),
            "seconds": scenario.seconds,
            "servers": {
                name: {"median": result.median, "faults": result.faults, **asdict(result)}
                for name, result in by_name.items()
            },
            "targets": [
                {**asdict(target), "verdict": verdict, "ratio": ratio}
                for target in scenario.targets
                for verdict, ratio in [target.judge(by_name)]
            ],
        }
        for scenario, by_name in results.items()
    }
    report = {"machine": machine(), "options": asdict(options), "scenarios": scenarios}
    return json.dumps(report, indent=2, default=str) + "\n"


def as_markdown(results: Results, options: Options) -> str:
    arrivals = "Poisson arrivals" if options.poisson else "evenly spaced posts"
    sections = [f"{machine()}. Median of {options.repeats}, {arrivals}, seed {options.seed}.\n"]
    for kind, (title, columns) in TABLES.items():
        rows = [
            [scenario.name, _shape(scenario), name, *_cells(result, columns), _faults(result)]
            for scenario, by_name in results.items()
            for name, result in by_name.items()
            if scenario.kind == kind
        ]
        headings = ["Scenario", "Shape", "Server", *(HEADINGS[name] for name in columns), "Faults"]
        sections += table(title, headings, rows)
    verdicts = [
        [
            scenario.name,
            HEADINGS[target.figure],
            f"{'≥' if target.more_is_better else '≤'} {target.factor:g} × {target.peer}",
            "" if ratio is None else f"{'≤ ' * by_name[target.peer].cut_short}{ratio:.3g} ×",
            verdict,
        ]
        for scenario, by_name in results.items()
        for target in scenario.targets
        for verdict, ratio in [target.judge(by_name)]
    ]
    sections += table("Targets", ["Scenario", "Figure", "Target", "Measured", "Verdict"], verdicts)
    return "\n".join(sections)


def _shape(scenario: Scenario) -> str:
    team = scenario.team
    shape = f"{team.users:,} streams" + (f" in {team.channels} channels" * (team.channels > 1))
    return shape + (f", {scenario.load.posts:g} posts/s" * (scenario.kind == "latency"))


def _cells(result: Result, columns: tuple[str, ...]) -> list[str]:
    cells, median = [], result.median
    for name in columns:
        if name not in median:
            cells.append("")
            continue
        value = median[name] * (100 if name.endswith("_cpu") else 1)
        floor = "≥ " if result.cut_short and name in ("p50_ms", "p99_ms") else ""
        cells.append(f"{floor}{value:,.{0 if value >= 20 else 1}f}")
    return cells


def _faults(result: Result) -> str:
    faults = [f"{count:,} {name}" for name, count in result.faults.items()]
    if result.error:
        faults.append(result.error.splitlines()[0])
    return ", ".join(faults) or "none"


def table(title: str, headings: list[str], rows: list[list[str]]) -> list[str]:
    if not rows:
        return []
    used = [column for column in range(len(headings)) if any(row[column] for row in rows)]
    lines = (
        f"| {' | '.join(row[column] for column in used)} |\n"
        for row in (headings, ["---"] * len(headings), *rows)
    )
    return [f"## {title}\n\n{''.join(lines)}"]
