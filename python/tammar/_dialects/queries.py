"""Writes queries."""

from dataclasses import replace

from sqlglot import exp

from tammar._conversion.quoting import quote_name
from tammar._dialects.expressions import Values
from tammar._dialects.naming import column_name
from tammar._dialects.source import text_if
from tammar._dialects.tables import Tables, generated_columns
from tammar._dialects.tree import Node, Tree, part

_MODIFIERS = ("with", "order", "limit", "offset")
_CLAUSES = ("from", "joins", "laterals", "where", "group", "having", "windows", "qualify")
_GROUPINGS = ("rollup", "cube", "grouping sets")


class Queries:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._values = Values(tree, self.write, {})
        self._tables = Tables(self._values)

    def write(self, node: Node) -> str:
        """Writes a query, without brackets around it."""
        aliases: dict[str, str] = {}
        match node:
            case exp.Select():
                body = self._select(node, aliases)
            case exp.SetOperation():
                body = self._set_operation(node)
            case exp.Values():
                body = self._rows(node)
            case exp.Subquery():
                self._tree.allow(node, "this", *_MODIFIERS)
                body = self.write(node.this)
                if any(part(node, key) for key in _MODIFIERS):
                    body = f"({body})"
            case _:
                self._tree.refuse(node)
        return self._ctes(node) + body + self._order(node, aliases) + self._limit(node)

    def _ctes(self, node: Node) -> str:
        tree, clause = self._tree, part(node, "with")
        if not clause:
            return ""
        tree.allow(clause, "expressions", "recursive")
        ctes = []
        for cte in clause.expressions:
            tree.allow(cte, "this", "alias", "materialized")
            alias = cte.args["alias"]
            columns = f"({tree.identifiers(alias.columns)})" if alias.columns else ""
            ctes.append(f"{tree.identifier(alias.this)}{columns} AS ({self.write(cte.this)})")
        return f"WITH {text_if(part(clause, 'recursive'), 'RECURSIVE ')}{', '.join(ctes)} "

    def _set_operation(self, node: Node) -> str:
        """Writes the operations flat, since Tammar's precedence is that of the dialects."""
        snippets: list[str] = []
        top = node
        while isinstance(node, exp.SetOperation):
            modifiers = _MODIFIERS if node is top else ()
            self._tree.allow(node, "this", "expression", "distinct", *modifiers)
            operator = node.key.upper() + ("" if part(node, "distinct") else " ALL")
            snippets += [self._operand(node.expression), operator]
            node = node.this
        return " ".join([self._operand(node), *reversed(snippets)])

    def _operand(self, node: Node) -> str:
        return f"({self.write(node)})" if isinstance(node, exp.Subquery) else self.write(node)

    def _rows(self, node: Node) -> str:
        self._tree.allow(node, "expressions", "alias", "joins", *_MODIFIERS)
        rows = [it.expressions if isinstance(it, exp.Tuple) else [it] for it in node.expressions]
        written = ", ".join(f"({self._values.each(row)})" for row in rows)
        names = map(self._tree.dialect.values_column, range(len(rows[0])))
        return f'SELECT * FROM (VALUES {written}) AS "values"({", ".join(names)})'

    def _select(self, node: Node, aliases: dict[str, str]) -> str:
        tree, values = self._tree, self._values
        tree.allow(node, "expressions", "distinct", *_CLAUSES, *_MODIFIERS)
        snippets = ["SELECT"]
        distinct = part(node, "distinct")
        if distinct:
            keys = part(distinct, "on")
            snippets.append(
                f"DISTINCT ON ({values.each(keys.expressions)})" if keys else "DISTINCT"
            )
        items = (self._item(item, index, aliases) for index, item in enumerate(node.expressions))
        snippets.append(", ".join(items))
        if part(node, "from"):
            snippets += ["FROM", self._tables.joined(part(node, "from").this, node)]
        elif part(node, "laterals") or part(node, "joins"):
            tree.refuse(node, "a join without FROM")
        if part(node, "where"):
            snippets += ["WHERE", values.write(node.args["where"].this)]
        if part(node, "group"):
            snippets += ["GROUP BY", self._group(node.args["group"])]
        if part(node, "having"):
            snippets += ["HAVING", values.write(node.args["having"].this)]
        if part(node, "windows"):
            windows = node.args["windows"]
            named = (f"{tree.identifier(it.this)} AS ({values.window(it)})" for it in windows)
            snippets += ["WINDOW", ", ".join(named)]
        if part(node, "qualify"):
            snippets += ["QUALIFY", values.write(node.args["qualify"].this)]
        return " ".join(snippets)

    def _item(self, node: Node, index: int, aliases: dict[str, str]) -> str:
        tree = self._tree
        if isinstance(node, exp.Star | exp.Column) and node.is_star:
            return self._star(node)
        value, names = node, []
        if isinstance(node, exp.Alias | exp.Aliases):
            value, names = node.this, node.expressions or [node.args["alias"]]
        quoted = [tree.identifier(it) for it in names]
        if tree.dialect.name == "spark" and tree.function(value) in tree.dialect.generators:
            if any(tree.function(it.unalias()) in tree.dialect.generators for it in _before(node)):
                tree.refuse(value, "a second generator in a select list")
            return ", ".join(generated_columns(self._values, value, quoted))
        if len(names) > 1:
            tree.refuse(node, "a list of aliases for one value")
        sql = self._values.write(value)
        if names:
            aliases[tree.name(names[0]).lower()] = sql
            return f"{sql} AS {quoted[0]}"
        if isinstance(value, exp.Column) and not tree.mask(value):
            return sql
        return f"{sql} AS {quote_name(column_name(tree, value, index))}"

    def _star(self, node: Node) -> str:
        star = node.this if isinstance(node, exp.Column) else node
        self._tree.allow(star, "except")
        excluded = part(star, "except")
        sql = "*" if star is node else self._values.write(node)
        return f"{sql} EXCLUDE ({self._values.each(excluded)})" if excluded else sql

    def _group(self, node: Node) -> str:
        self._tree.allow(node, "expressions", "all")
        if not node.expressions:
            if not part(node, "all"):
                self._tree.refuse(node, "an empty GROUP BY")
            return "ALL"
        if node.args.get("all") is False:
            self._tree.refuse(node, "GROUP BY DISTINCT")
        *keys, last = node.expressions
        mask = self._tree.mask(last)
        if mask and mask.kind == "value" and mask.text.startswith("with "):
            return f"{mask.text.removeprefix('with ').upper()} ({self._values.each(keys)})"
        return ", ".join(map(self._grouping, node.expressions))

    def _grouping(self, node: Node) -> str:
        function = self._tree.function(node) or ""
        if function in _GROUPINGS or isinstance(node, exp.Tuple):
            return f"{function.upper()} ({', '.join(map(self._grouping, node.expressions))})"
        return self._values.write(node)

    def _order(self, node: Node, aliases: dict[str, str]) -> str:
        order = part(node, "order")
        if not order:
            return ""
        self._tree.allow(order, "expressions")
        # Inside a sort key, PostgreSQL and Tammar prefer a column to an alias. The others do not.
        is_postgres = self._tree.dialect.name == "postgres"
        inside = self._values if is_postgres else replace(self._values, bound=aliases)
        keys = []
        for key in order.expressions:
            is_name = isinstance(key.this, exp.Column | exp.Var) and not key.this.args.get("table")
            is_bare = is_name and not key.this.find(exp.Identifier, exp.Var).args.get("quoted")
            if is_bare and key.this.name.lower() == "all":
                sql = "ALL"
            else:
                sql = (self._values if is_name else inside).write(key.this)
            keys.append(sql + self._values.direction(key))
        return f" ORDER BY {', '.join(keys)}"

    def _limit(self, node: Node) -> str:
        tree, limit, offset = self._tree, part(node, "limit"), part(node, "offset")
        skipped = ""
        if offset:
            tree.allow(offset, "expression")
            skipped = f" OFFSET {self._values.write(offset.expression)}"
        if isinstance(limit, exp.Fetch):
            tree.allow(limit, "direction", "count", "limit_options")
            options = part(limit, "limit_options")
            if options:
                tree.allow(options, "rows", "with_ties")
            count = self._values.write(limit.args["count"]) if part(limit, "count") else "1"
            ties = "WITH TIES" if options and part(options, "with_ties") else "ONLY"
            return f"{skipped} FETCH FIRST {count} ROWS {ties}"
        if not limit:
            return skipped
        tree.allow(limit, "expression")
        is_all = limit.expression.name.lower() == "all"
        return skipped if is_all else f" LIMIT {self._values.write(limit.expression)}{skipped}"


def _before(item: Node) -> list[Node]:
    """Returns the values of the select items before `item`."""
    items = item.parent.expressions[: item.index]
    return [it.this if isinstance(it, exp.Aliases) else it for it in items]
