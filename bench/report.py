"""The table that the benchmark prints."""

from statistics import geometric_mean

from bench.engines import Measurement

Rounds = dict[str, list[Measurement]]
"""Each engine's measurements, one a round. The first engine is compared with the others."""


def table(rounds: Rounds, queries: list[int]) -> str:
    """Best times in milliseconds and peak memory in MB, with their ratios."""
    first, *peers = rounds
    best = {number: [_best_ms(runs, number) for runs in rounds.values()] for number in queries}
    lines = [_line("", [*rounds, *(f"{first}/{peer}" for peer in peers)])]
    lines += [_figures(f"Q{number} (ms)", times) for number, times in best.items()]
    if complete := [times for times in best.values() if None not in times]:
        means = [geometric_mean(times) for times in zip(*complete, strict=True)]
        lines.append(_figures(f"geometric mean of {len(complete)}", means))
    peaks = [max(runs, key=lambda run: run.peak_bytes) for runs in rounds.values()]
    lines.append(_line("peak memory (MB)", [f"{run.peak_bytes / 1e6:.1f}" for run in peaks]))
    growth = [(run.peak_bytes - run.bytes_after_imports) / 1e6 for run in peaks]
    lines.append(_figures("  less imports", growth))
    return "\n".join(lines)


def _best_ms(runs: list[Measurement], number: int) -> float | None:
    if any(number in run.errors for run in runs):
        return None
    return 1000 * min(run.seconds[number] for run in runs)


def _figures(label: str, values: list[float | None]) -> str:
    first, *peers = values
    cells = ["failed" if value is None else f"{value:.1f}" for value in values]
    return _line(
        label, cells + [f"{first / peer:.2f}x" if first and peer else "" for peer in peers]
    )


def _line(label: str, cells: list[str]) -> str:
    return f"{label:<21}" + "".join(f"{cell:>15}" for cell in cells)
