"""Writes the items of FROM."""

from collections.abc import Sequence

from sqlglot import exp

from tammar._conversion.quoting import quote_name
from tammar._dialects.expressions import COMPARISONS, Values, is_query
from tammar._dialects.naming import column_name
from tammar._dialects.patterns import write_pattern
from tammar._dialects.source import TranslationError, placed, quote_text, text_if
from tammar._dialects.tree import Node, Operation, part

_READERS = ("csv", "delta", "iceberg", "ipc", "json", "orc", "parquet")
_READER_FUNCTIONS = (*(f"read_{it}" for it in _READERS), "read_csv_auto", "read_json_auto")
_PARTS = ("this", "alias", "joins", "laterals", "pivots")


def generated_columns(values: Values, call: Node, names: Sequence[str]) -> list[str]:
    """Returns the select items for a function that gives rows, under `names` if there are any."""
    tree = values.tree
    function = tree.function(call) or ""
    generators, start = tree.dialect.generators, tree.start(call)
    # A function can give other columns for a map than for a list, and only `names` tells.
    columns = generators.get(f"{function} {len(names)}") or generators.get(function)
    if columns is None:
        tree.refuse(call, f"{function or 'this'} as a function that gives rows")
    if names and len(names) != len(columns):
        raise TranslationError(f"{function} cannot have {len(names)} names for its columns", start)
    lists = (values.apply(it, function, call.expressions, start) for it in columns.values())
    named = zip(lists, names or map(quote_name, columns), strict=True)
    return [f"unnest({items}) AS {name}" for items, name in named]


class Tables:
    def __init__(self, values: Values) -> None:
        self._values = values
        self._tree = values.tree

    def joined(self, first: Node, owner: Node) -> str:
        """Writes `first`, and the joins that SQLGlot has attached to `owner` to follow it."""
        rest = [*(part(owner, "laterals") or ()), *(part(owner, "joins") or ())]
        rest.sort(key=lambda node: self._tree.start(node) or 0)
        written = (self._join(it) if isinstance(it, exp.Join) else self._view(it) for it in rest)
        return self._item(first) + "".join(written)

    def _nested(self, node: Node) -> str:
        return self.joined(node, node)

    def _join(self, node: Node) -> str:
        tree = self._tree
        tree.allow(node, "this", "on", "using", "side", "kind", "method")
        mask = tree.mask(node.this.this) if isinstance(node.this, exp.Table) else None
        if mask and mask.kind == "pattern":
            clause = write_pattern(self._values, tree.patterns[mask.start])
            return f" {placed(clause, mask.start)}{self._alias(node.this)}{self._condition(node)}"
        words = [it for it in (node.method, node.side, node.kind) if it]
        condition = self._condition(node)
        if node.kind in ("SEMI", "ANTI") and node.side in ("", "LEFT"):
            words = [it for it in words if it != "LEFT"]
        elif node.kind == "CROSS" and condition and tree.dialect.name == "spark":
            words = []
        elif not words and not condition:
            joiner = " CROSS JOIN " if tree.dialect.name == "spark" else ", "
            return joiner + self._nested(node.this)
        return f" {' '.join([*words, 'JOIN'])} {self._nested(node.this)}{condition}"

    def _condition(self, join: Node) -> str:
        if part(join, "using"):
            return f" USING ({self._tree.identifiers(join.args['using'])})"
        return f" ON {self._values.write(join.args['on'])}" if part(join, "on") else ""

    def _view(self, node: Node) -> str:
        """Writes Spark's LATERAL VIEW."""
        self._tree.allow(node, "this", "view", "outer", "alias")
        table = self._function(node.this, node, has_ordinality=False)
        return f" LEFT JOIN {table} ON true" if part(node, "outer") else f" CROSS JOIN {table}"

    def _item(self, node: Node) -> str:
        tree = self._tree
        if isinstance(node, exp.Values):
            tree.allow(node, "expressions", "alias", "joins")
            return f"({self._values.query(node)}){self._alias(node)}"
        if not isinstance(node, exp.Table | exp.Subquery | exp.Lateral):
            tree.refuse(node)
        inner = node.this
        if isinstance(inner, exp.Anonymous):
            tree.allow(node, *_PARTS, "ordinality")
            source = self._function(inner, node, bool(part(node, "ordinality")))
        elif isinstance(node, exp.Table) and not is_query(inner):
            tree.allow(node, *_PARTS, "db", "catalog")
            source = self._named(node) + self._alias(node)
        else:
            tree.allow(node, *_PARTS)
            is_join = isinstance(inner, exp.Table) or (
                not isinstance(inner, exp.Select) and part(inner, "joins")
            )
            inside = self._nested(inner) if is_join else self._values.query(inner)
            source = f"({inside}){self._alias(node)}"
        return source + "".join(map(self._reshaped, part(node, "pivots") or ()))

    def _named(self, node: Node) -> str:
        tree, parts = self._tree, node.parts
        mask = tree.mask(parts[0])
        if len(parts) == 1 and mask and mask.kind == "string":
            return placed(mask.sql, mask.start)
        # Spark allows neither a slash nor a dot in a table's name.
        is_path = any(it in parts[-1].name for it in "/.")
        is_file = len(parts) == 2 and parts[0].name.lower() in _READERS and is_path
        if is_file and tree.dialect.name == "spark":
            if parts[0].name.lower() in ("csv", "json"):
                tree.refuse(node, f"Spark's own reading of {parts[0].name}")
            reader = f"read_{parts[0].name.lower()}({quote_text(parts[1].name)})"
            return placed(reader, tree.start(node))
        return ".".join(map(tree.identifier, parts))

    def _names(self, owner: Node) -> tuple[str, list[str]]:
        alias = part(owner, "alias")
        if not alias:
            return "", []
        self._tree.allow(alias, "this", "columns")
        name = self._tree.identifier(alias.this) if alias.this else ""
        return name, [self._tree.identifier(it) for it in alias.columns]

    def _alias(self, owner: Node) -> str:
        name, columns = self._names(owner)
        return text_if(name, f" AS {name}") + text_if(columns, f"({', '.join(columns)})")

    def _function(self, call: Node, owner: Node, has_ordinality: bool) -> str:
        tree, values = self._tree, self._values
        function, dialect = tree.function(call), tree.dialect.name
        if function in _READER_FUNCTIONS and not has_ordinality:
            arguments = ", ".join(map(self._reader_argument, call.expressions))
            return placed(f"{function}({arguments})", tree.start(call)) + self._alias(owner)
        name, columns = self._names(owner)
        if function == "range" and dialect == "spark":
            numbers = values.apply("range({0*})", function, call.expressions[:3], tree.start(call))
            return f"{numbers} AS {name or quote_name(function)}({', '.join(columns) or 'id'})"
        name = name or quote_name(function or "")
        if dialect == "spark":
            return f"(SELECT {', '.join(generated_columns(values, call, columns))}) AS {name}"
        if function == "unnest" and dialect == "trino":
            lists = self._trino_lists(call, len(columns) - has_ordinality)
        else:
            lists = self._postgres_lists(call)
            own = [name] if len(lists) == 1 else ['"unnest"'] * len(lists)
            if has_ordinality:
                own.append("ordinality")
            columns += own[len(columns) :]
        if has_ordinality:
            sizes = ", ".join(f"len({it})" for it in lists)
            lists.append(f"generate_series(1, greatest({sizes}))")
        if len(columns) != len(lists):
            raise TranslationError(
                f"{function} needs one name for each of its columns", tree.start(call)
            )
        items = (f"unnest({it}) AS {column}" for it, column in zip(lists, columns, strict=True))
        return f"(SELECT {', '.join(items)}) AS {name}"

    def _postgres_lists(self, call: Node) -> list[str]:
        tree, function = self._tree, self._tree.function(call) or ""
        columns = tree.dialect.generators.get(function)
        if not columns or not call.expressions:
            tree.refuse(call, f"the function {function} in FROM")
        (template,) = columns.values()
        groups = [[it] for it in call.expressions] if function == "unnest" else [call.expressions]
        return [self._values.apply(template, function, it, tree.start(call)) for it in groups]

    def _trino_lists(self, call: Node, width: int) -> list[str]:
        """Returns a list for each column. Only the aliases tell how many a map or a row gives."""
        arguments = [self._values.write(it) for it in call.expressions]
        if len(arguments) == 1:
            return [f"dialect_column({arguments[0]}, {at}, {width})" for at in range(max(width, 1))]
        return [f"dialect_column({it}, 0, 1)" for it in arguments]

    def _reader_argument(self, node: Node) -> str:
        """Writes an argument of one of Tammar's own readers, which take only constants."""
        tree = self._tree
        node = tree.bare(node)
        if isinstance(node, Operation) and node.operator.text in COMPARISONS[:1]:
            option, value = node.operands
            return f"{tree.identifiers([option])} = {self._reader_argument(value)}"
        if tree.function(node) in ("array", "array literal"):
            return f"[{', '.join(map(self._reader_argument, node.expressions))}]"
        return self._values.write(node)

    def _reshaped(self, node: Node) -> str:
        if self._tree.dialect.name != "spark":
            self._tree.refuse(node, "PIVOT or UNPIVOT")
        clause = self._unpivot(node) if part(node, "unpivot") else self._pivot(node)
        return clause + self._alias(node)

    def _pivot(self, node: Node) -> str:
        tree, values = self._tree, self._values
        # The other parts are SQLGlot's own notes on the columns' names.
        tree.allow(node, "expressions", "fields", "alias", "columns", "pivot_column_naming")
        cells = []
        for index, item in enumerate(node.expressions):
            has_alias = isinstance(item, exp.Alias)
            value = item.this if has_alias else item
            sql = values.write(value)
            # Where no row has the key, Spark gives null even for a count.
            if "count" in (tree.function(value) or ""):
                sql = f"CASE WHEN count(*) > 0 THEN {sql} END"
            name = tree.name(item.args["alias"]) if has_alias else column_name(tree, value, index)
            cells.append(f"{sql} AS {quote_name(name)}" if len(node.expressions) > 1 else sql)
        (field,) = node.args["fields"]
        entries = []
        for index, entry in enumerate(field.expressions):
            has_alias = isinstance(entry, exp.Alias)
            name = tree.name(entry.args["alias"]) if has_alias else column_name(tree, entry, index)
            entries.append(
                f"{values.write(entry.this if has_alias else entry)} AS {quote_name(name)}"
            )
        key = tree.identifiers([field.this])
        return f" PIVOT ({', '.join(cells)} FOR {key} IN ({', '.join(entries)}))"

    def _unpivot(self, node: Node) -> str:
        tree = self._tree
        tree.allow(node, "expressions", "fields", "unpivot", "include_nulls", "alias")
        (field,) = node.args["fields"]
        entries = []
        for entry in field.expressions:
            has_alias = isinstance(entry, exp.Alias)
            label = f" AS {tree.identifier(entry.args['alias'])}" if has_alias else ""
            entries.append(tree.identifiers([entry.this if has_alias else entry]) + label)
        value, label = tree.identifiers(node.expressions), tree.identifiers([field.this])
        nulls = text_if(part(node, "include_nulls"), "INCLUDE NULLS ")
        return f" UNPIVOT {nulls}({value} FOR {label} IN ({', '.join(entries)}))"
