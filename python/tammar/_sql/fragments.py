"""Pieces of SQL that DataStream and TaskGraph calls take: expressions and select lists.

`columns` is None where the names are not known yet. Where they are, an unquoted name matches in
any letter case, and an exact match comes first.
"""

from collections.abc import Sequence

from sqlglot import exp
from sqlglot.errors import ErrorLevel, UnsupportedError

from tammar import _core
from tammar._errors import QueryError
from tammar._sql.nesting import bounded_nesting
from tammar._sql.parser import SelectItem, expression_tree, select_items
from tammar._sql.refusals import allow_only
from tammar._sql.translator import Translator, UserAggregates


def parse_expression(sql: str | exp.Expr, columns: Sequence[str] | None) -> _core.Expr:
    """Translates one expression, given as text or as a SQLGlot tree of any dialect."""
    with bounded_nesting():
        text = sql if isinstance(sql, str) else _duckdb_text(sql)
        return Translator(columns).translate(expression_tree(text))


def parse_event_condition(text: str, columns: Sequence[str], events: Sequence[str]) -> _core.Expr:
    """Translates a condition in which `name.column` reads the row of one of `events`."""

    class WithEvents(Translator):
        def column(self, path: Sequence[exp.Identifier]) -> _core.Expr:
            if len(path) > 1 and (event := Translator(events).column_name(path[0])) in events:
                return _core.of_variable(event, super().column(path[1:]))
            return super().column(path)

    with bounded_nesting():
        return WithEvents(columns).translate(expression_tree(text))


def parse_select_list(
    text: str, columns: Sequence[str] | None, aggregates: UserAggregates | None = None
) -> list[tuple[str, _core.Expr]]:
    """Translates expressions between commas. One without an alias is named by its text."""
    translator = Translator(columns, aggregates)
    outputs = []
    with bounded_nesting():
        for item in select_items(text):
            if isinstance(item.tree, exp.Star) and columns is not None:
                allow_only(item.tree, ())
                outputs += [(name, _core.column(name)) for name in columns]
            else:
                value = translator.translate(item.tree.unalias())
                outputs.append((_output_name(item, translator), value))
    return outputs


def _output_name(item: SelectItem, translator: Translator) -> str:
    if isinstance(item.tree, exp.Alias):
        return item.tree.alias
    if isinstance(item.tree, exp.Column):
        return item.tree.name if item.tree.table else translator.column_name(item.tree.this)
    return " ".join(item.text.split())


def _duckdb_text(tree: exp.Expr) -> str:
    try:
        return tree.sql(dialect="duckdb", unsupported_level=ErrorLevel.RAISE)
    except UnsupportedError as error:
        raise QueryError(f"the expression is not supported: {error}") from None
