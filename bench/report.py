"""The tables that the benchmark prints."""

from itertools import combinations
from statistics import geometric_mean

from bench.engines import Measurement

Rounds = dict[str, list[Measurement]]
"""Each engine's measurements, one a round."""


def table(rounds: Rounds, queries: list[int], labels: dict[int, str] | None = None) -> str:
    """Tabulates best times in ms and peak memory in MB, with Tammar's ratios to later engines."""
    pairs = [pair for pair in combinations(rounds, 2) if pair[0].startswith("tammar")]

    def figures(label: str, values: dict[str, float | None]) -> str:
        ratios = [_ratio(values[ours], values[theirs]) for ours, theirs in pairs]
        return _line(label, [*map(_figure, values.values()), *ratios])

    best = {
        number: {engine: _best_ms(runs, number) for engine, runs in rounds.items()}
        for number in queries
    }
    lines = [
        _line("", [*rounds, *(ours for ours, _ in pairs)]),
        _line("", [""] * len(rounds) + [f"/{theirs}" for _, theirs in pairs]),
        *(figures((labels or {}).get(n, f"Q{n} (ms)"), times) for n, times in best.items()),
    ]
    if complete := [times for times in best.values() if None not in times.values()]:
        means = {engine: geometric_mean(times[engine] for times in complete) for engine in rounds}
        lines.append(figures(f"geometric mean of {len(complete)}", means))
    peaks = {engine: max(runs, key=lambda run: run.peak_bytes) for engine, runs in rounds.items()}
    lines.append(_line("peak memory (MB)", [_figure(r.peak_bytes / 1e6) for r in peaks.values()]))
    growth = {engine: (r.peak_bytes - r.bytes_after_imports) / 1e6 for engine, r in peaks.items()}
    lines.append(figures("  less imports", growth))
    return "\n".join(lines)


def ratios_to_peers(rounds: Rounds, queries: list[int]) -> str:
    """Compares Tammar's times from SQL with the faster peer's on each query, then by peer."""
    ratios = {}
    for number in queries:
        ours = _best_ms(rounds["tammar-sql"], number)
        peers = [_best_ms(runs, number) for name, runs in rounds.items() if "tammar" not in name]
        if ours and any(peers):
            ratios[number] = ours / min(filter(None, peers))
    if not ratios:
        return "No peer was timed."
    worst = max(ratios, key=ratios.get)
    mean = geometric_mean(ratios.values())
    lines = [f"To the faster peer: {mean:.2f}x, and at worst {ratios[worst]:.2f}x (Q{worst})."]
    for peer in (name for name in rounds if "tammar" not in name):
        times = [(_best_ms(rounds["tammar-sql"], n), _best_ms(rounds[peer], n)) for n in ratios]
        if shares := [ours / theirs for ours, theirs in times if theirs]:
            lines.append(f"To {peer}, on {len(shares)} queries: {geometric_mean(shares):.2f}x.")
    return "\n".join(lines)


def shuffle_table(written: list[Measurement], shuffles: Rounds, queries: list[int]) -> str:
    """Tabulates each query's time as written and with shuffled tables, and the largest change."""
    lines = [_line("shuffled tables", ["as written", "fastest", "slowest", "change"])]
    changes = {}
    for number in queries:
        usual, *others = (_best_ms(runs, number) for runs in [written, *shuffles.values()])
        if usual and all(others):
            changes[number] = max(usual / min(others), max(others) / usual)
            times = map(_figure, [usual, min(others), max(others)])
            lines.append(_line(f"Q{number} (ms)", [*times, f"{changes[number]:.2f}x"]))
    if changes:
        worst = max(changes, key=changes.get)
        lines.append(f"The worst change is {changes[worst]:.2f}x, in Q{worst}.")
    return "\n".join(lines)


def _best_ms(runs: list[Measurement], number: int) -> float | None:
    if any(number in run.errors for run in runs):
        return None
    return 1000 * min(run.seconds[number] for run in runs)


def _figure(value: float | None) -> str:
    return "failed" if value is None else f"{value:.1f}"


def _ratio(ours: float | None, theirs: float | None) -> str:
    return f"{ours / theirs:.2f}x" if ours and theirs else ""


def _line(label: str, cells: list[str]) -> str:
    return (f"{label:<25}" + "".join(f"{cell:>11}" for cell in cells)).rstrip()
