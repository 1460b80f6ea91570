"""Lists the public names and signatures. `python -m tools.public_api` records them."""

import argparse
import inspect
import re
from collections.abc import Iterator
from pathlib import Path

from tammar import _core
from tammar._commands import cli
from tools import python_api

ROOT = Path(__file__).parents[1]
RECORD = ROOT / "tests" / "public_api.txt"


def listing() -> str:
    parts = {
        "Python": _python(),
        "Command line": _commands(cli._parser()),
        "Settings": sorted(key for key, _ in _core.settings()),
    }
    for header in sorted(ROOT.glob("include/tammar/*.h")):
        parts[f"C++: tammar/{header.name}"] = declarations(header.read_text())
    parts = {title: list(lines) for title, lines in parts.items()}
    return "\n".join(
        "\n".join([f"# {title}", *lines, ""]) for title, lines in parts.items() if lines
    )


def _python() -> Iterator[str]:
    for entry in sorted(python_api.entries(), key=lambda entry: entry.name.split(".")):
        bases = python_api.public_bases(entry.value) if inspect.isclass(entry.value) else []
        if entry.alias_of:
            yield f"{entry.name} = {entry.alias_of}"
        elif bases:
            yield from (f"{entry.call} is a {base.__name__}" for base in bases)
        else:
            yield entry.call


def _commands(parser: argparse.ArgumentParser) -> Iterator[str]:
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield from _commands(command)
        elif action.dest != "help":
            value = "|".join(action.choices) if action.choices else action.metavar
            value = value or ("" if action.nargs == 0 else action.dest.upper())
            if action.nargs == "+":
                value += "..."
            usage = " ".join([parser.prog, *action.option_strings, value]).strip()
            yield f"{usage} (required)" if action.required else usage


def declarations(header: str) -> Iterator[str]:
    """Yields a C++ header's public declarations without their bodies.

    They keep their order, which matters for fields and enumerators.
    """
    text = re.sub(r"//.*|/\*.*?\*/", "", header).replace("\\\n", "")
    yield from re.findall(r"(?m)^#define \w+(?:\(.*?\))?", text)
    text = re.sub(r"(?m)^ *#.*", "", text)
    scopes: list[tuple[str, bool]] = []  # The name of each open one, and whether it is public.
    pending = ""
    tokens = iter(re.findall(r'"(?:\\.|[^"\\])*"|\'.\'|\w+:(?!:)|\w+|.', text, re.DOTALL))
    for token in tokens:
        if token in ("public:", "protected:", "private:"):
            scopes[-1] = scopes[-1][0], token != "private:"
        elif token == "}":
            scopes.pop()
        elif token == "(":
            pending += _through_closing("(", ")", tokens)
        elif token not in "{;":
            pending += token
        else:
            words = " ".join(pending.split()).removeprefix("{} ")
            words = words.replace("( ", "(").replace(", }", " }")
            words = re.sub(r" (?=[,)])", "", words)
            scope = re.match(r"(namespace|class|struct) ([\w:]+)", words)
            is_body = re.search(r"\)( const| override| noexcept)*$|\) : ", words)
            if token == "{" and not scope:
                braced = _through_closing("{", "}", tokens)
                if not is_body:
                    pending += braced
                    continue
            is_named_only = scope and (token == ";" or scope[1] == "namespace")
            if words and not is_named_only and all(is_public for _, is_public in scopes):
                owner = "::".join(name for name, _ in scopes if name != "tammar")
                declaration = re.sub(r"\) : .*", ")", words)  # Drops a constructor's initializers.
                yield f"{owner}: {declaration}" if owner else declaration
            if token == "{" and scope:
                scopes.append((scope[2], scope[1] != "class" and scope[2] != "internal"))
            pending = ""


def _through_closing(opening: str, closing: str, tokens: Iterator[str]) -> str:
    text, depth = opening, 1
    while depth:
        token = next(tokens)
        text += token
        depth += (token == opening) - (token == closing)
    return text


if __name__ == "__main__":
    RECORD.write_text(listing())
