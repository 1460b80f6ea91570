"""Runs clang-tidy on what build/ compiles: tidy.py [FILE...].

Naming files checks the units that include them. A pass is remembered outside the checkout, under a
hash of all that it depends on, in which the checkout's path has no part.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
OUR_FOLDERS = ("src", "tests", "examples", "build/unity")
PASSES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tammar", "clang-tidy")
TOOLS = " ".join(version(package) for package in ("clang-tidy", "nanobind", "pyarrow"))


def inputs(entry: dict[str, str]) -> list[Path]:
    """A source file, and the project's headers that it includes."""
    command = shlex.split(entry["command"])
    del command[command.index("-o") : command.index("-o") + 2]
    rule = subprocess.check_output([*command, "-MM"], cwd=entry["directory"], text=True)
    _target, *paths = shlex.split(rule.replace("\\\n", " "))
    return [Path(entry["directory"], path).resolve() for path in paths]


def fingerprint(entry: dict[str, str], files: list[Path]) -> str:
    digest = hashlib.sha256((TOOLS + entry["command"].replace(str(ROOT), "")).encode())
    for path in [ROOT / ".clang-tidy", *files]:
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def passes(entry: dict[str, str], named: set[Path]) -> bool:
    files = inputs(entry)
    if named and named.isdisjoint(files):
        return True
    record = PASSES / fingerprint(entry, files)
    if not record.exists():
        command = ["clang-tidy", "--quiet", "-p", BUILD, entry["file"]]
        command.append("--extra-arg=-Wno-unknown-warning-option")
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode != 0:
            print(result.stdout or result.stderr, flush=True)
            return False
        record.touch()
    return True


def main() -> str | None:
    named = {Path(argument).resolve() for argument in sys.argv[1:]}
    entries = [
        entry
        for entry in json.loads((BUILD / "compile_commands.json").read_text())
        if any(Path(entry["file"]).is_relative_to(ROOT / folder) for folder in OUR_FOLDERS)
    ]
    if missing := [path for path in named if not path.exists()]:
        return f"there is no file {min(missing)}"
    PASSES.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda entry: passes(entry, named), entries))
    return None if all(results) else f"clang-tidy failed on {results.count(False)} unit(s)"


if __name__ == "__main__":
    sys.exit(main())
