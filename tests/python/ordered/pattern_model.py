"""Row patterns by their definition: every way to match is tried, in order of preference."""

import itertools
from dataclasses import dataclass

VARIABLES = "ABC"
QUANTIFIERS = {
    "*": (0, None),
    "+": (1, None),
    "?": (0, 1),
    "{2}": (2, 2),
    "{2,}": (2, None),
    "{,2}": (0, 2),
    "{1,3}": (1, 3),
}


def random_pattern(choose, depth, excludes=False):
    """Returns a pattern as a tree of tuples, whose leaves are strings."""
    if depth == 0 or choose.random() < 0.15:
        return choose.choice([*VARIABLES * 6, "^", "$", "()"])
    kind = choose.choice(
        ["then"] * 4 + ["repeat"] * 5 + ["or"] * 2 + ["permute"] + ["-"] * excludes
    )
    parts = [random_pattern(choose, depth - 1, excludes) for _ in range(choose.randint(2, 3))]
    if kind == "repeat":
        return kind, parts[0], choose.choice(list(QUANTIFIERS)), choose.choice(["", "", "?"])
    return (kind, parts[0]) if kind == "-" else (kind, *parts)


def pattern_text(tree):
    match tree:
        case str():
            return tree
        case "repeat", body, quantifier, lazy:
            text = pattern_text(body)
            return (
                f"({text}){quantifier}{lazy}" if body[0] == "repeat" else text + quantifier + lazy
            )
        case "-", body:
            return f"{{- {pattern_text(body)} -}}"
        case "permute", *parts:
            return f"permute({', '.join(map(pattern_text, parts))})"
    return f"({(' ' if tree[0] == 'then' else ' | ').join(map(pattern_text, tree[1:]))})"


def regex_text(tree):
    """Returns a regex over rows written as digits, with a bit for each variable that holds."""
    match tree:
        case "^" | "$" | "()":
            return f"(?:{tree})"
        case str():
            return f"[{''.join(str(n) for n in range(8) if n >> VARIABLES.index(tree) & 1)}]"
        case "repeat", body, quantifier, lazy:
            return f"(?:{regex_text(body)}){quantifier}{lazy}"
        case "permute", *parts:
            return regex_text(("or", *(("then", *it) for it in itertools.permutations(parts))))
    return f"(?:{('' if tree[0] == 'then' else '|').join(map(regex_text, tree[1:]))})"


@dataclass
class Match:
    """`labels` has a letter for each row from `start` on: in lower case if it is excluded."""

    rows: list
    start: int
    labels: str
    number: int

    @property
    def end(self):
        return self.start + len(self.labels)

    def positions(self, variables=VARIABLES):
        return [self.start + i for i, it in enumerate(self.labels.upper()) if it in variables]

    def values(self, variables=VARIABLES):
        values = (self.rows[position]["x"] for position in self.positions(variables))
        return [value for value in values if value is not None]

    def at(self, variables=VARIABLES, index=-1, moved=0, column="x"):
        positions = self.positions(variables)
        if not -len(positions) <= index < len(positions):
            return None
        position = positions[index] + moved
        return self.rows[position][column] if 0 <= position < len(self.rows) else None

    def with_labels(self, labels):
        return Match(self.rows, self.start, labels, self.number)


def ways(tree, match, define, excluded=False):
    """Yields the longer matches that `tree` can make of `match`, the preferred one first."""

    def each(part, so_far):
        # A way that was tried before fails again.
        seen = set()
        for way in ways(part, so_far, define, excluded):
            if way.labels not in seen:
                seen.add(way.labels)
                yield way

    def rounds(body, so_far, least, most, lazy):
        if least <= 0 and lazy:
            yield so_far
        for way in each(body, so_far) if most != 0 else ():
            if least <= 0 and way.end == so_far.end:
                yield way
            else:
                yield from rounds(body, way, least - 1, most and most - 1, lazy)
        if least <= 0 and not lazy:
            yield so_far

    match tree:
        case "()" | "^" | "$":
            if match.end == {"()": match.end, "^": 0, "$": len(match.rows)}[tree]:
                yield match
        case str():
            longer = match.with_labels(match.labels + (tree.lower() if excluded else tree))
            if match.end < len(match.rows) and define[tree](longer):
                yield longer
        case "repeat", body, quantifier, lazy:
            yield from rounds(body, match, *QUANTIFIERS[quantifier], lazy)
        case "-", body:
            yield from ways(body, match, define, True)
        case "or", *options:
            for option in options:
                yield from each(option, match)
        case "permute", *parts:
            for order in itertools.permutations(parts):
                yield from each(("then", *order), match)
        case "then", first, *rest:
            for way in each(first, match):
                yield from each(("then", *rest), way) if rest else [way]


def matches(tree, rows, define, overlap):
    start, found = 0, []
    while start < len(rows):
        match = next(ways(tree, Match(rows, start, "", len(found) + 1), define), None)
        found += [match] if match else []
        start = max(match.end, start + 1) if match and not overlap else start + 1
    return found


def event_sequences(rows, conditions, span):
    """Finds the times of the first and the last event, for each row that starts a match."""

    def ends(taken):
        if len(taken) == len(conditions):
            if rows[taken[-1]]["t"] > rows[taken[0]]["t"]:
                yield rows[taken[-1]]["t"]
            return
        for position in range(taken[-1] + 1, len(rows)):
            if rows[position]["t"] > rows[taken[0]]["t"] + span:
                return
            if conditions[len(taken)](*(rows[it]["x"] for it in (*taken, position))):
                yield from ends([*taken, position])

    found = [
        (row["t"], min(ends([start]), default=None))
        for start, row in enumerate(rows)
        if conditions[0](row["x"])
    ]
    return sorted((pair for pair in found if pair[1] is not None), key=lambda pair: pair[1])
