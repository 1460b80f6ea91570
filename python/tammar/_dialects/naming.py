"""The name that each engine gives a column without an alias."""

from sqlglot import exp

from tammar._dialects.tree import Node, Operation, Tree, part

_CASTS = ("cast as", "try_cast as", "typed literal")
_POSTGRES_TYPES = {
    "BIGINT": "int8",
    "BOOLEAN": "bool",
    "DECIMAL": "numeric",
    "DOUBLE": "float8",
    "FLOAT": "float4",
    "INTEGER": "int4",
    "SMALLINT": "int2",
    "TIMESTAMP": "timestamp",
    "TIMESTAMPTZ": "timestamptz",
}
_POSTGRES_TRIMS = {"leading": "ltrim", "trailing": "rtrim"}


def column_name(tree: Tree, node: Node, index: int) -> str:
    node = tree.bare(node)
    if tree.dialect.name == "postgres":
        return _postgres(tree, node) or _postgres_fallback(tree, node)
    if tree.dialect.name == "trino":
        return _own_name(tree, node) or f"_col{index}"
    inner = node
    while _cast(tree, inner):
        inner = tree.bare(_cast(tree, inner)[0])
    return _own_name(tree, inner) or _spark(tree, node) or f"_c{index}"


def _own_name(tree: Tree, node: Node) -> str | None:
    if isinstance(node, exp.Dot):
        return tree.name(node.expression)
    return tree.name(node.this) if isinstance(node, exp.Column) and not tree.mask(node) else None


def _cast(tree: Tree, node: Node) -> list[Node]:
    """Returns the value and the type if the node is a cast, and else nothing."""
    if isinstance(node, Operation):
        return node.operands if node.operator.text == "::" else []
    return node.expressions if tree.function(node) in _CASTS else []


def _postgres(tree: Tree, node: Node) -> str | None:
    node = tree.bare(node)
    if _cast(tree, node):
        return _postgres(tree, _cast(tree, node)[0])
    if isinstance(node, exp.Window | exp.Filter | exp.WithinGroup | exp.Bracket | exp.Subquery):
        return _postgres(tree, node.this)
    if isinstance(node, exp.Select) and node.expressions and not node.expressions[0].is_star:
        first = node.expressions[0]
        is_alias = isinstance(first, exp.Alias)
        return tree.name(first.args["alias"]) if is_alias else column_name(tree, first, 0)
    if isinstance(node, exp.Case):
        return _postgres(tree, node.args["default"]) if part(node, "default") else None
    if isinstance(node, Operation):
        return "timezone" if node.operator.text == "at time zone" else None
    mask = tree.mask(node)
    if mask and mask.kind == "call":
        function, keyword, *_ = [*mask.text.split(), ""]
        return _POSTGRES_TRIMS.get(keyword, "btrim") if function == "trim" else function
    if mask and mask.kind == "value" and mask.text in tree.dialect.bare_functions:
        return mask.text
    return _own_name(tree, node)


def _postgres_fallback(tree: Tree, node: Node) -> str:
    mask = tree.mask(_cast(tree, node)[-1] if _cast(tree, node) else node)
    if mask and mask.kind == "type":
        kind = mask.sql.partition("(")[0].removesuffix("[]")
        return _POSTGRES_TYPES.get(kind) or mask.text.partition("(")[0]
    if mask and mask.kind != "string" and mask.text.startswith("INTERVAL"):
        return "interval"
    return {exp.Case: "case", exp.Tuple: "row"}.get(type(node), "?column?")


def _spark(tree: Tree, node: Node) -> str | None:
    """Prints the expression as Spark names it, for literals, operators and plain calls."""
    node = tree.bare(node)
    if isinstance(node, exp.Star):
        return "1"
    if isinstance(node, exp.Null | exp.Boolean):
        return "NULL" if isinstance(node, exp.Null) else str(node.this).lower()
    mask = None if isinstance(node, Operation) else tree.mask(node)
    if mask and mask.kind != "call":
        return mask.sql.replace("VARCHAR", "STRING") if mask.kind == "type" else mask.text
    if not mask and not isinstance(node, Operation | exp.Distinct):
        return _own_name(tree, node)
    inner = node.operands if isinstance(node, Operation) else node.expressions
    names = [_spark(tree, it) for it in inner]
    texts = [name for name in names if name is not None]
    if len(texts) < len(names):
        return None
    if _cast(tree, node):
        return f"CAST({texts[0]} AS {texts[-1].replace('INTEGER', 'INT')})"
    if isinstance(node, Operation):
        symbol = node.operator.text.removesuffix("x")
        if symbol == "||":
            return f"concat({', '.join(texts)})"
        return f"({symbol} {texts[0]})" if len(texts) == 1 else f"({texts[0]} {symbol} {texts[1]})"
    listed = ", ".join(texts)
    return f"{mask.text.partition(' ')[0]}({listed})" if mask else f"DISTINCT {listed}"
