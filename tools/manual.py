"""Makes the manual's lists from the code. `python -m tools.manual` rewrites them.

Each list stands in its page between `<!-- generated: NAME -->` and `<!-- end -->`.
"""

import inspect
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import tammar
from tammar import _core
from tammar._dialects import postgres, spark, trino
from tools import python_api

DOCS = Path(__file__).parents[1] / "docs"

_TOPICS = {
    "Context and results": "_api.context _streams.dataset _display.run_stats _dashboard.dashboard "
    "_display.picture _api.storage",
    "Streams": "_streams.stream",
    "Expressions": "_expressions.expression _expressions.row_count _expressions.filtered "
    "_expressions.string_methods _expressions.time_methods _expressions.nested_methods "
    "_user_code.aggregates",
    "Windows": "_operators.windows",
    "Task graphs": "_api.task_graph _operators.routing",
    "Readers": "_operators.readers _operators.rest _operators.s3_readers",
    "Executors": "_operators.executors _user_code.row_executor _operators.asof "
    "_api.python_executors _api.cpp_files _operators.patterns _operators.writing",
    "Clusters": "_clusters.cluster _clusters.local_cluster _clusters.ray_cluster "
    "_clusters.ec2_cluster _clusters.ec2_manager",
    "DB-API": "_dbapi.connection _dbapi.types",
    "Serving": "_flight_sql.server",
    "Errors": "tammar",
}
"""The modules of each section of the API page."""

_MACHINE_DEFAULTS = {
    "threads": "The cores that the process may use",
    "memory_limit": "Three quarters of the machine's or container's memory",
    "spill_dir": "The system's temporary folder",
}

_UNLISTED = ("is_", "_", "dialect_", "postgres_", "spark_", "trino_")
_SYNTAX = {"and", "or", "not", "in", "case", "neg", "like", "ilike"}
"""The engine's names for what SQL writes with keywords, as are those that begin with `is_`."""


def refreshed(page: str) -> str:
    lists = {
        "api": _api,
        "scalar functions": _scalar_functions,
        "aggregate functions": lambda: [_names(_core.aggregate_functions())],
        "window functions": lambda: [_names(_core.window_functions())],
        "dialect functions": _dialect_functions,
        "settings": _settings,
    }
    return re.sub(
        r"(?s)(<!-- generated: (.+?) -->\n).*?(<!-- end -->)",
        lambda block: "\n".join([block[1], *lists[block[2]](), "", block[3]]),
        page,
    )


def _names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _scalar_functions() -> Iterator[str]:
    yield from ("| Group | Functions |", "|---|---|")
    seen = set(_SYNTAX)
    for topic, names in _core.scalar_functions():
        new = [
            it
            for it in names
            if it.isidentifier() and it not in seen and not it.startswith(_UNLISTED)
        ]
        seen.update(new)
        if new:
            yield f"| {topic} | {_names(new)} |"


def _dialect_functions() -> Iterator[str]:
    yield from ("| Dialect | Functions |", "|---|---|")
    for dialect in (postgres.DIALECT, spark.DIALECT, trino.DIALECT):
        names = {it.split()[0] for it in (*dialect.functions, *dialect.generators)} - {"typed"}
        yield f"| `{dialect.name}` | {_names(sorted(names))} |"


def _settings() -> Iterator[str]:
    yield from ("| Key | Default | Meaning |", "|---|---|---|")
    context = tammar.Context()
    for key, meaning in _core.settings():
        default = context.get_config(key)
        shown = _MACHINE_DEFAULTS.get(key) or ("None" if default in ("", []) else f"`{default}`")
        if meaning:
            yield f"| `{key}` | {shown} | {meaning} |"
    idle = _names(key for key, meaning in _core.settings() if not meaning)
    yield f"\nSo that Quokka programs run, these keys are accepted and have no effect: {idle}."


def _api() -> Iterator[str]:
    # These constants are those of DB-API, which docs/connecting.md describes.
    constant = str | int | type(tammar.STRING)
    entries = (
        it for it in python_api.entries() if "." in it.name or not isinstance(it.value, constant)
    )
    owners = itertools.groupby(entries, lambda entry: entry.name.partition(".")[0])
    groups = sorted(
        (list(group) for _, group in owners), key=lambda group: _position(group[0].value)
    )
    for topic, modules in _TOPICS.items():
        yield f"## {topic}"
        for head, *members in groups:
            if _module(head.value) in modules.split():
                yield f"\n### {head.name}\n\n{_described(head)}"
                yield from _members(members)
        yield ""


def _module(value: object) -> str:
    return value.__module__.removeprefix("tammar.")


def _position(value: object) -> tuple[int, int]:
    """Returns a key that sorts by the order of the source. Raises for a module in no topic."""
    module = " ".join(_TOPICS.values()).split().index(_module(value))
    if _module(value) == "tammar":  # An error, which claims this module and so has no source.
        return module, len(value.__mro__)
    return module, inspect.getsourcelines(value if callable(value) else type(value))[1]


def _members(members: list[python_api.Entry]) -> Iterator[str]:
    described = [_described(it).replace("\n\n", " ") for it in members if it.doc or it.alias_of]
    plain = [it.name.partition(".")[2] for it in members if it.value is None and not it.doc]
    if plain:
        described.append(f"Attributes: {_names(plain)}")
    if described:
        yield from ("", *(f"- {line}" for line in described))


def _described(entry: python_api.Entry) -> str:
    is_member = "." in entry.name
    call = f"`{entry.call.split('.', 1)[1] if is_member else entry.call}`"
    text = f"The same as `{entry.alias_of}`." if entry.alias_of else entry.doc
    text = re.sub(r"(?<!\n)\n(?!\n)", " ", text)
    text = re.sub(r"docs/([\w-]+\.md)", r"[\1](\1)", text)
    if is_member:
        return f"{call}: {text}"
    bases = python_api.public_bases(entry.value) if inspect.isclass(entry.value) else []
    if bases:
        text += f" Derives from [{bases[0].__name__}](#{bases[0].__name__.lower()})."
    return f"{call}\n\n{text}" if entry.parameters else text


if __name__ == "__main__":
    for path in DOCS.glob("*.md"):
        path.write_text(refreshed(path.read_text()))
