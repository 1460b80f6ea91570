"""Writes the statements of a script. Only the queries in them go through SQLGlot's parser."""

from collections.abc import Sequence
from itertools import groupby

from tammar._conversion.quoting import quote_name
from tammar._dialects import literals
from tammar._dialects.dialect import Dialect
from tammar._dialects.queries import Queries
from tammar._dialects.source import TranslationError, located, placed, refuse, supported
from tammar._dialects.tree import Tree
from tammar._dialects.words import Cursor, Word, invalid, split_words

_QUERY_OPENERS = ("select", "with", "values", "(")


def write_script(text: str, dialect: Dialect) -> str:
    """Returns the script in Tammar's SQL, with the annotations that `placed` adds."""
    runs = groupby(split_words(text, dialect.name), lambda word: word.key == ";")
    statements = [list(words) for is_separator, words in runs if not is_separator]
    if not statements:
        raise TranslationError("the SQL text is empty")
    writer = _Statements(Tree(dialect, len(text)))
    return ";\n".join(map(writer.write, statements))


class _Statements:
    def __init__(self, tree: Tree) -> None:
        self._dialect = tree.dialect
        self._tree = tree
        self._queries = Queries(self._tree)

    def write(self, words: Sequence[Word]) -> str:
        with located(words[0].start):
            return placed(self._statement(Cursor(words)), words[0].start)

    def _statement(self, cursor: Cursor) -> str:
        if cursor.peek().key in _QUERY_OPENERS:
            return self._query(cursor.take_until())
        if cursor.accept("create"):
            return self._create(cursor)
        if cursor.accept("drop"):
            kind = supported(cursor.accept_any("view", "table"), "this form of DROP")
            return f"DROP {kind} {cursor.accept_any('if exists')} {self._last_path(cursor)}"
        if cursor.accept("copy"):
            return self._copy(cursor)
        if cursor.accept_any("describe", "desc"):
            cursor.accept_any("table", "query")
            is_query = cursor.peek().key in _QUERY_OPENERS
            subject = self._query(cursor.take_until()) if is_query else self._last_path(cursor)
            return f"DESCRIBE {subject}"
        if cursor.peek().kind != "bare":
            invalid(cursor.peek())
        refuse(f"the statement {cursor.peek().written.upper()}")

    def _query(self, words: Sequence[Word]) -> str:
        if words and words[0].key not in _QUERY_OPENERS:
            invalid(words[0], "a query")
        return self._queries.write(self._tree.parse(words))

    def _create(self, cursor: Cursor) -> str:
        replaces = cursor.accept_any("or replace")
        cursor.accept_any("temporary", "temp")
        kind = supported(cursor.accept_any("view", "table"), "this form of CREATE")
        condition = cursor.accept_any("if not exists")
        target = self._path(cursor) + self._columns(cursor)
        if not cursor.accept("as"):
            refuse(f"CREATE {kind.upper()} with anything but AS and a query", cursor.peek().start)
        return (
            f"CREATE {replaces} {kind} {condition} {target} AS {self._query(cursor.take_until())}"
        )

    def _copy(self, cursor: Cursor) -> str:
        """Writes COPY, whose location and options are Tammar's own in every dialect."""
        if cursor.peek().key == "(":
            snippets = [f"COPY ({self._query(cursor.take_bracketed())})"]
        else:
            snippets = [f"COPY {self._path(cursor)}{self._columns(cursor)}"]
        while cursor:
            word = cursor.peek()
            literal = literals.read_parameter(cursor)
            if word.kind == "string":
                literal = literals.read_string(cursor, self._dialect)
            if literal:
                snippets.append(placed(literal.sql, word.start))
            elif word.kind == "quoted":
                snippets.append(self._name(cursor))
            else:
                snippets.append(placed(cursor.take().written, word.start))
        return " ".join(snippets)

    def _name(self, cursor: Cursor) -> str:
        word = cursor.take_name()
        is_folded = word.kind == "bare" and self._dialect.name == "postgres"
        return placed(quote_name(word.name.lower() if is_folded else word.name), word.start)

    def _path(self, cursor: Cursor) -> str:
        if cursor.peek().kind == "string":
            return literals.read_string(cursor, self._dialect).sql
        names = [self._name(cursor)]
        while cursor.accept("."):
            names.append(self._name(cursor))
        return ".".join(names)

    def _last_path(self, cursor: Cursor) -> str:
        path = self._path(cursor)
        if cursor:
            invalid(cursor.peek())
        return path

    def _columns(self, cursor: Cursor) -> str:
        if not cursor.accept("("):
            return ""
        names = [self._name(cursor)]
        while cursor.accept(","):
            names.append(self._name(cursor))
        if not cursor.accept(")"):
            refuse("a column with a type or an option", cursor.peek().start)
        return f"({', '.join(names)})"
