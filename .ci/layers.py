"""Checks the structure of the source: layers.py [ROOT].

- Includes point one way between the folders of src/.
- Includes form no cycle among the folders of src/ops, whose own files count as one more folder.
- No two headers define the same type, which no compiler would notice.
- Imports form no cycle among the modules of python/, nor among its packages. That includes imports
  inside functions and under TYPE_CHECKING.
"""

import ast
import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path, PurePosixPath

# Each layer may include these, and whatever they may. `tammar` is include/tammar.
USES = {
    "tammar": [],
    "core": ["tammar"],
    "expr": ["core"],
    "graph": ["expr"],
    "net": ["core"],
    "io": ["graph", "net"],
    "ops": ["graph"],
    "runtime": ["graph"],
    "plan": ["io", "ops"],
    "physical": ["plan"],
    "sql": ["plan"],
    "cluster": ["runtime", "net"],
    "substrait": ["plan"],
    "storage": ["substrait"],
    "api": ["cluster", "physical", "sql", "storage"],
    "storage_server": ["api"],
    "bindings": ["storage_server"],
}


def allowed(layer: str) -> set[str]:
    return {layer}.union(*map(allowed, USES[layer]))


def sources(top: Path) -> list[Path]:
    return sorted([*top.rglob("*.h"), *top.rglob("*.cc")])


def includes(path: Path) -> list[tuple[str, str]]:
    """Returns the opening quote or bracket, and the header, of each #include."""
    return re.findall(r'(?m)^\s*#\s*include\s*(["<])(.+?)[">]', path.read_text())


def forbidden_includes(top: Path) -> Iterator[str]:
    for path in sources(top):
        layer = path.relative_to(top).parts[0]
        if layer not in USES:
            yield f"{path}: '{layer}' is not a layer"
            continue
        for quote, header in includes(path):
            parts = PurePosixPath(header).parts
            is_ours = quote == '"' or parts[0] in USES
            if is_ours and (parts[0] not in allowed(layer) or ".." in parts):
                yield f"{path}: {layer} may not include {header}"


def duplicate_types(top: Path) -> Iterator[str]:
    definition = r"(?m)^(?:namespace (\S+) \{|(?:class|struct|enum class) (\w+)(?: [^;]*)?\{)"
    homes: dict[tuple[str, str], Path] = {}
    for path in sorted(top.rglob("*.h")):
        namespace = ""
        for opened, name in re.findall(definition, path.read_text()):
            namespace = opened or namespace
            if not name:
                continue
            home = homes.setdefault((namespace, name), path)
            if home != path:
                yield f"{path}: {name} is defined in {home} too"


def cycles(uses: dict[str, set[str]], what: str) -> Iterator[str]:
    """Yields one cycle of the graph, if it has any. A node may use itself."""
    try:
        TopologicalSorter({node: sorted(used - {node}) for node, used in uses.items()}).prepare()
    except CycleError as error:
        yield f"a cycle of {what}: {' -> '.join(reversed(error.args[1]))}"


def operator_cycles(top: Path) -> Iterator[str]:
    def folder_of(name: str) -> str:
        return "/".join(PurePosixPath(name).parent.parts[:2])

    uses: dict[str, set[str]] = {}
    for path in sources(top / "ops"):
        used = {folder_of(header) for _, header in includes(path) if header.startswith("ops/")}
        uses.setdefault(folder_of(path.relative_to(top).as_posix()), set()).update(used)
    yield from cycles(uses, "folders")


def python_imports(top: Path) -> dict[str, set[str]]:
    """Returns, for each module under `top`, those under `top` that it imports."""
    paths = {
        ".".join(path.relative_to(top).with_suffix("").parts).removesuffix(".__init__"): path
        for path in sorted([*top.rglob("*.py"), *top.rglob("*.pyi")])
    }
    imports = {}
    for module, path in paths.items():
        package = path.parent.relative_to(top).parts
        imported = set()
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                anchor = package[: len(package) - node.level + 1] if node.level else ()
                source = ".".join(filter(None, [*anchor, node.module]))
                # In `from a import b`, b is either a module or a name that a defines.
                members = (f"{source}.{alias.name}" for alias in node.names)
                imported |= {member if member in paths else source for member in members}
        imports[module] = imported & paths.keys()
    return imports


def import_cycles(top: Path) -> Iterator[str]:
    def package_of(module: str) -> str:
        """A module directly in tammar/ counts as a package of its own."""
        return ".".join(module.split(".")[:2])

    modules = python_imports(top)
    packages: dict[str, set[str]] = {}
    for module, imported in modules.items():
        packages.setdefault(package_of(module), set()).update(map(package_of, imported))
    yield from cycles(modules, "Python modules")
    yield from cycles(packages, "Python packages")


if __name__ == "__main__":
    root = Path(*sys.argv[1:])
    found = [
        *forbidden_includes(root / "include"),
        *forbidden_includes(root / "src"),
        *operator_cycles(root / "src"),
        *duplicate_types(root / "src"),
        *import_cycles(root / "python"),
    ]
    sys.exit("\n".join(found) or 0)
