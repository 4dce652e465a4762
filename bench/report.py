"""Writes results as Markdown and JSON."""

import json
import math
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path

from . import chart
from .cases import Case
from .movers.api import PenstockApi
from .movers.mover import CORES
from .movers.odbc import PenstockOdbc
from .movers.penstock import Penstock, PlainCopy
from .results import Result

OWN_MOVERS = (Penstock.name, PlainCopy.name, PenstockOdbc.name, PenstockApi.name)

_HEADINGS = (
    "Mover",
    "Wall s",
    "× {}",
    "Mover CPU s",
    "× {}",
    "Source CPU s",
    "Target CPU s",
    "Other CPU s",
    "Peak MB",
    "Notes",
)


def write(folder: Path, setup: dict[str, str], results: list[Result]) -> None:
    document = {"setup": setup, "results": [_record(result, results) for result in results]}
    (folder / "results.json").write_text(json.dumps(document, indent=2) + "\n")
    (folder / "results.md").write_text(markdown(setup, results))
    by_kind = _grouped(results, lambda result: result.case.kind)
    (folder / "chart.svg").write_text(chart.svg({kind: _leads(group) for kind, group in by_kind.items()}))


def markdown(setup: dict[str, str], results: list[Result]) -> str:
    sections = ["\n".join(f"- {name}: {value}" for name, value in setup.items())]
    for title, group in _grouped(results, lambda result: str(result.case)).items():
        columns = tuple(heading.format(_baseline(group[0].case).capitalize()) for heading in _HEADINGS)
        sections.append(f"## {title}\n\n{table(columns, [_row(result, group) for result in group])}")
    if gaps := _gaps(results):
        ranking = ("Case", "Penstock s", "× the floor", "Best peer", "Its time × Penstock", "API × command")
        sections.append(f"## Smallest lead first\n\n{table(ranking, gaps)}")
    if growth := _memory_growth(results):
        headings = ("Case", "Mover", "Rows", "Peak MB", "Rows", "Peak MB", "Growth")
        sections.append(f"## Memory by size\n\n{table(headings, growth)}")
    return "\n\n".join(sections) + "\n"


def _record(result: Result, results: list[Result]) -> dict[str, object]:
    case, usage = result.case, result.usage
    return {
        "workload": case.workload.name,
        "step": case.step.name if case.step else None,
        "direction": case.direction,
        "target": case.target,
        "rows": case.rows,
        "mover": result.mover,
        "failure": result.failure,
        "notes": result.notes,
        "median": asdict(usage) if usage else None,
        "baseline": _baseline(case),
        "ratios": _ratios(result, results),
        "runs": [asdict(run) for run in result.runs],
    }


def _baseline(case: Case) -> str:
    """Names the mover that the others' figures are divided by."""
    return PlainCopy.name if case.step and PlainCopy.name in case.step.rivals else Penstock.name


def _ratios(result: Result, results: list[Result]) -> dict[str, float]:
    usage, baseline = result.usage, (result.case, _baseline(result.case))
    base = next((other.usage for other in results if (other.case, other.mover) == baseline), None)
    if not usage or not base:
        return {}
    return {"wall": usage.wall_s / base.wall_s, "mover_cpu": usage.mover_cpu_s / base.mover_cpu_s}


def _row(result: Result, results: list[Result]) -> list[str]:
    usage = result.usage
    if not usage:
        return [result.mover, *[""] * (len(_HEADINGS) - 2), result.failure or ""]
    ratios = _ratios(result, results)
    figures = (
        usage.wall_s,
        ratios.get("wall"),
        usage.mover_cpu_s,
        ratios.get("mover_cpu"),
        usage.source_cpu_s,
        usage.target_cpu_s,
        usage.other_cpu_s,
    )
    cells = ["" if figure is None else f"{figure:.2f}" for figure in figures]
    return [result.mover, *cells, f"{usage.peak_mb:.0f}" if usage.peak_mb else "", "; ".join(result.notes)]


def _leads(group: list[Result]) -> dict[str, float]:
    """Each peer's wall time, divided by Penstock's."""
    walls = {result.mover: result.usage.wall_s for result in group if result.usage}
    own = walls.get(Penstock.name)
    return {name: wall / own for name, wall in walls.items() if own and name not in OWN_MOVERS}


def _gaps(results: list[Result]) -> list[list[str]]:
    """The floor is the time in which the cores could do the servers' work alone."""
    ranked = []
    for title, group in _grouped(results, lambda result: str(result.case)).items():
        usages = {result.mover: result.usage for result in group if result.usage}
        if not (own := usages.get(Penstock.name)):
            continue
        lead, peer = min(((lead, peer) for peer, lead in _leads(group).items()), default=(math.inf, ""))
        floor, api = (own.source_cpu_s + own.target_cpu_s) / CORES, usages.get(PenstockApi.name)
        figures = (own.wall_s, floor and own.wall_s / floor, peer and lead, api and api.wall_s / own.wall_s)
        wall, to_floor, to_peer, to_command = (f"{figure:.2f}" if figure else "" for figure in figures)
        ranked.append((lead, [title, wall, to_floor, peer, to_peer, to_command]))
    return [row for _, row in sorted(ranked)]


def _memory_growth(results: list[Result]) -> list[list[str]]:
    """Compares the smallest and the largest size of each case that ran at several."""
    rows = []
    for group in _grouped(results, lambda result: f"{result.case.kind} {result.mover}").values():
        peaks = sorted((result.case.rows, result.usage.peak_mb) for result in group if result.usage)
        if peaks and peaks[0][1] and len(peaks) > 1:
            (few, low), (many, high) = peaks[0], peaks[-1]
            figures = [f"{few:,}", f"{low:.0f}", f"{many:,}", f"{high:.0f}", f"{high / low:.2f}"]
            rows.append([group[0].case.kind, group[0].mover, *figures])
    return rows


def _grouped(results: list[Result], key: Callable[[Result], str]) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(key(result), []).append(result)
    return groups


def table(headings: tuple[str, ...], rows: list[list[str]]) -> str:
    lines: list[Iterable[str]] = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
