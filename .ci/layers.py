"""Checks that includes point one way between the folders of src/: layers.py [ROOT]."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

# Each layer may include these, and whatever they may. `tammar` is include/tammar.
USES = {
    "tammar": [],
    "core": ["tammar"],
    "expr": ["core"],
    "graph": ["expr"],
    "io": ["graph"],
    "ops": ["graph"],
    "runtime": ["graph"],
    "plan": ["io", "ops"],
    "cluster": ["runtime"],
    "storage": ["io"],
    "api": ["cluster", "plan", "storage"],
    "bindings": ["api"],
}


def allowed(layer: str) -> set[str]:
    return {layer}.union(*map(allowed, USES[layer]))


def faults(top: Path) -> Iterator[str]:
    for path in sorted([*top.rglob("*.h"), *top.rglob("*.cc")]):
        layer = path.relative_to(top).parts[0]
        if layer not in USES:
            yield f"{path}: '{layer}' is not a layer"
            continue
        for quote, header in re.findall(r'(?m)^\s*#\s*include\s*(["<])(.+?)[">]', path.read_text()):
            parts = PurePosixPath(header).parts
            is_ours = quote == '"' or parts[0] in USES
            if is_ours and (parts[0] not in allowed(layer) or ".." in parts):
                yield f"{path}: {layer} may not include {header}"


if __name__ == "__main__":
    root = Path(*sys.argv[1:])
    sys.exit("\n".join([*faults(root / "include"), *faults(root / "src")]) or 0)
