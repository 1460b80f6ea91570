"""Checks each line of expressions/*.txt against DuckDB. `«a b»` stands for each word in turn."""

import re
from pathlib import Path

import pytest
from function_oracle import oracle

FOLDER = Path(__file__).parent / "expressions"


def _lines(*paths):
    lines = [line for path in paths for line in path.read_text(encoding="utf-8").splitlines()]
    return [line for line in lines if line and not line.startswith("#")]


def _expand(line):
    choice = re.search(r"«(.*?)»", line)
    if not choice:
        return [line]
    before, after = line[: choice.start()], line[choice.end() :]
    return [sql for word in choice[1].split() for sql in _expand(before + word + after)]


@pytest.mark.parametrize("line", _lines(*sorted(FOLDER.iterdir())))
def test_values_and_types(line):
    for sql in _expand(line):
        oracle().check(sql)


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/St_Johns"])
@pytest.mark.parametrize("line", _lines(FOLDER / "zones.txt"))
def test_the_zone_of_a_column_acts_as_the_session_zone(line, zone):
    for sql in _expand(line):
        oracle(zone).check(sql)
