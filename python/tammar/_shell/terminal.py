"""The prompt: editing, colours, history, and what happens after an error or Ctrl-C."""

import io
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.application import get_app
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, has_focus
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.formatted_text.utils import split_lines
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.input import create_input
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.output import create_output

from tammar._errors import TammarError
from tammar._secrets import hide_in_sql
from tammar._shell import catalog
from tammar._shell.completion import SqlCompleter
from tammar._shell.failures import report
from tammar._shell.interpreter import Interpreter
from tammar._shell.lexer import Splitter, Token, tokens
from tammar._version import __version__

_STYLES = {
    "string": "ansigreen",
    "number": "ansimagenta",
    "parameter": "ansiyellow",
    "comment": "ansibrightblack",
}


def run_prompt(interpreter: Interpreter, dialect: str) -> None:
    """Reads and runs what the user types, until Ctrl-D or `.quit`."""
    completer = SqlCompleter(interpreter.context, dialect)
    session = PromptSession[str](
        "tammar> ",
        prompt_continuation="   ...> ",
        multiline=True,
        key_bindings=_keys(dialect),
        lexer=_Colours(dialect),
        history=_history(),
        completer=completer,
        complete_while_typing=False,
        # Opening a table for its columns can take a while.
        complete_in_thread=True,
        enable_suspend=True,
        input=create_input(always_prefer_tty=True),
        output=create_output(always_prefer_tty=True),
    )
    print(f"Tammar {__version__}. End statements with ; and enter .help for more.", file=sys.stderr)
    while True:
        try:
            _run_entered(interpreter, session.prompt())
            completer.forget()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return


def _run_entered(interpreter: Interpreter, text: str) -> None:
    try:
        interpreter.run_lines(io.StringIO(text))
    except KeyboardInterrupt:
        print("\nStopped.", file=sys.stderr)
    except BrokenPipeError:
        raise
    except (TammarError, OSError) as error:
        report(error, "Error")
    except Exception as error:
        # Whatever a library raises, the session's tables must not be lost to it.
        report(error, f"Error: {type(error).__name__}")


def _keys(dialect: str) -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter", filter=has_focus("DEFAULT_BUFFER"))
    def enter(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
        elif _is_complete(buffer.text, dialect):
            buffer.validate_and_handle()
        else:
            buffer.newline(copy_margin=False)

    @keys.add("tab", filter=_is_indenting)
    def indent(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("    ")

    return keys


@Condition
def _is_indenting() -> bool:
    return not get_app().current_buffer.document.current_line_before_cursor.strip()


def _is_complete(text: str, dialect: str) -> bool:
    splitter = Splitter(dialect)
    for line in io.StringIO(text):
        splitter.feed(line)
    return not splitter.is_inside_entry


class _Colours(Lexer):
    def __init__(self, dialect: str) -> None:
        self._dialect = dialect

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        styled = [(_style(token), token.text) for token in tokens(document.text, self._dialect)]
        return list(split_lines(styled)).__getitem__


def _style(token: Token) -> str:
    is_reserved = token.kind == "word" and catalog.keywords().get(token.text.lower())
    return "bold" if is_reserved else _STYLES.get(token.kind, "")


class _HistoryWithoutSecrets(FileHistory):
    def store_string(self, string: str) -> None:
        """Hides secrets in the file. The arrow keys find the whole text until the shell ends."""
        # A full disk must not end the session, or keep the statement from running.
        with suppress(OSError, UnicodeError):
            super().store_string(hide_in_sql(string))


def _history() -> History:
    path = Path(os.path.expanduser(os.environ.get("TAMMAR_HISTORY") or "~/.tammar_history"))
    try:
        os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
    except OSError as error:
        report(error, "The history will not be kept")
        return InMemoryHistory()
    return _HistoryWithoutSecrets(path)
