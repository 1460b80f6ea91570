"""Writes MATCH_RECOGNIZE. SQLGlot's rule for it lacks parts, so only its values go there."""

from collections.abc import Sequence
from dataclasses import replace

from tammar._conversion.quoting import quote_name
from tammar._dialects.expressions import Values
from tammar._dialects.source import placed, text_if
from tammar._dialects.words import Cursor, Word, invalid

_ROWS = (
    "one row per match",
    "all rows per match show empty matches",
    "all rows per match omit empty matches",
    "all rows per match with unmatched rows",
    "all rows per match",
)
_SECTIONS = ("order by", "measures", *_ROWS, "after match", "pattern (", "initial", "seek")


def write_pattern(values: Values, words: Sequence[Word]) -> str:
    """Writes the clause from the `words` between its brackets."""
    tree, cursor = values.tree, Cursor(words)
    inside = replace(values, in_pattern=True)
    snippets = []
    if cursor.accept("partition by"):
        keys = tree.parse(cursor.take_until(*_SECTIONS), "select")
        tree.allow(keys, "expressions")
        snippets.append(f"PARTITION BY {values.each(keys.expressions)}")
    if cursor.accept("order by"):
        keys = tree.parse(cursor.take_until(*_SECTIONS), "select 1 order by")
        tree.allow(keys, "expressions", "order")
        snippets.append(f"ORDER BY {values.sort_keys(keys.args['order'].expressions)}")
    if cursor.accept("measures"):
        measures = [_measure(inside, it) for it in _items(cursor.take_until(*_SECTIONS))]
        snippets.append(f"MEASURES {', '.join(measures)}")
    snippets += map(_verbatim, cursor.take_until("pattern ("))
    cursor.expect("pattern")
    snippets += ["PATTERN (", "".join(_spaced(cursor.take_bracketed())), ")"]
    snippets += map(_verbatim, cursor.take_until("define"))
    if cursor.accept("define"):
        definitions = [_definition(inside, it) for it in _items(cursor.take_until())]
        snippets.append(f"DEFINE {', '.join(definitions)}")
    return f"MATCH_RECOGNIZE ({' '.join(snippets)})"


def _verbatim(word: Word) -> str:
    if word.kind == "string":
        invalid(word)
    return placed(quote_name(word.name) if word.kind == "quoted" else word.written, word.start)


def _spaced(words: Sequence[Word]) -> list[str]:
    """Keeps together what was written together, such as `+?` and `{-`."""
    ends = [word.end for word in words]
    pairs = zip(words, [0, *ends], strict=False)
    return [text_if(word.start > end, " ") + _verbatim(word) for word, end in pairs]


def _items(words: Sequence[Word]) -> list[Sequence[Word]]:
    cursor = Cursor(words)
    items = [cursor.take_until(",")]
    while cursor.accept(","):
        items.append(cursor.take_until(","))
    return items


def _value(values: Values, words: Sequence[Word]) -> str:
    query = values.tree.parse(words, "select")
    values.tree.allow(query, "expressions")
    return values.each(query.expressions)


def _measure(values: Values, words: Sequence[Word]) -> str:
    if len(words) < 3 or words[-2].key != "as":
        invalid(Cursor(words).peek(len(words) - 1), "AS and a name")
    return f"{_value(values, words[:-2])} AS {quote_name(Cursor(words[-1:]).take_name().name)}"


def _definition(values: Values, words: Sequence[Word]) -> str:
    cursor = Cursor(words)
    variable = cursor.take_name()
    cursor.expect("as")
    name = variable.name if variable.kind == "quoted" else variable.name.upper()
    return f"{quote_name(name)} AS {_value(values, words[cursor.at :])}"
