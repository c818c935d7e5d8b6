"""Holds the architecture page's table of folders against the tree's includes."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def includes_of(folder):
    found = set()
    for path in (ROOT / folder).rglob("*"):
        if path.suffix in (".h", ".cpp"):
            found.update(re.findall(r"#include <(?:jcl/(?=\w+/)|(?=transport/|kernels/))(\w+)/", path.read_text()))
    return found - {Path(folder).name}


def main():
    page = (ROOT / "share/doc/architecture.md").read_text()
    rows = re.findall(r"^\| `(jcl/\w+|transport|kernels)` \|.*\|(.*)\|$", page, re.MULTILINE)
    folders = {f"jcl/{path.name}" for path in (ROOT / "jcl").iterdir() if path.is_dir()} | {"transport", "kernels"}
    faults = [f"{folder} is in only one of page and tree" for folder in folders ^ {folder for folder, _ in rows}]
    below = set()
    for folder, listed in reversed(rows):
        real = includes_of(folder)
        if real != set(re.findall(r"\w+", listed)):
            faults.append(f"{folder} includes {', '.join(sorted(real))}")
        faults += [f"{folder} includes {name}, which is not below it" for name in real - below]
        below.add(Path(folder).name)
    return "\n".join(faults) or 0


if __name__ == "__main__":
    sys.exit(main())
