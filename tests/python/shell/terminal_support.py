"""Runs the command in a pseudo-terminal, and keeps the screen that a terminal would show."""

import os
import sys
import time
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import pexpect
import pyte

import tammar

ENTER, TAB, UP, CTRL_C, CTRL_D, CTRL_R = "\r", "\t", "\x1b[A", "\x03", "\x04", "\x12"
PROMPT = "tammar>"
COMMAND = [sys.executable, "-m", "tammar"]


def environment(home):
    kept = {key: value for key, value in os.environ.items() if key not in ("COLUMNS", "LINES")}
    package = Path(tammar.__file__).parents[1]
    return kept | {
        "HOME": str(home),
        "TAMMAR_HISTORY": "",
        "TERM": "xterm",
        # prompt_toolkit warns if its request for the cursor's position is answered slowly.
        "PROMPT_TOOLKIT_NO_CPR": "1",
        "PYTHONPATH": str(package),
    }


class Terminal(AbstractContextManager):
    def __init__(self, command, folder, columns=80, lines=200):
        self.screen = pyte.Screen(columns, lines)
        self.raw = b""
        self._stream = pyte.ByteStream(self.screen)
        self._child = pexpect.spawn(
            command[0],
            command[1:],
            cwd=folder,
            env=environment(folder),
            dimensions=(lines, columns),
        )
        self._child.delaybeforesend = None

    def lines(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip().split("\n")

    def type(self, keys):
        self._child.send(keys)

    def wait_until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, "\n".join(self.lines())
            try:
                self._read()
            except pexpect.EOF:
                assert condition(), "\n".join(self.lines())

    def wait_for(self, text):
        self.wait_until(lambda: any(text in line for line in self.lines()))

    def wait_for_prompt(self, typed="", below=-1):
        """Waits until the cursor is past the line `below`, on the prompt and `typed`."""
        cursor, wanted = self.screen.cursor, f"{PROMPT} {typed}".rstrip()
        self.wait_until(
            lambda: cursor.y > below and self.screen.display[cursor.y].rstrip() == wanted
        )

    def enter(self, keys):
        """Types at a prompt, and gives the lines between that one and the next prompt."""
        start = self.screen.cursor.y
        self.type(keys + ENTER)
        self.wait_for_prompt(below=start)
        return self.lines()[start + 1 : self.screen.cursor.y]

    def status(self):
        """Waits for the command to end, and returns its exit status."""
        with suppress(pexpect.EOF):
            while True:
                self._read()
        return self._child.wait()

    def __exit__(self, *exception):
        self._child.close(force=True)

    def _read(self):
        with suppress(pexpect.TIMEOUT):
            data = self._child.read_nonblocking(65536, timeout=0.1)
            self.raw += data
            self._stream.feed(data)
