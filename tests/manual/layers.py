"""Holds the architecture page's tables of folders against the tree's includes."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def includes_of(folder, pattern):
    found = set()
    for path in folder.rglob("*"):
        if path.suffix in (".h", ".cpp"):
            found.update(re.findall(pattern, path.read_text()))
    return found - {folder.name}


def faults_in(rows, folders, pattern):
    """Each row has a folder and the names that it includes, which `pattern` finds."""
    faults = [f"{folder} is in only one of page and tree" for folder in folders ^ {folder for folder, _ in rows}]
    below = set()
    for folder, listed in reversed(rows):
        real = includes_of(folder, pattern)
        if real != set(re.findall(r"\w+", listed)):
            faults.append(f"{folder} includes {', '.join(sorted(real))}")
        faults += [f"{folder} includes {name}, which is not below it" for name in real - below]
        below.add(folder.name)
    return faults


def main():
    page = (ROOT / "share/doc/architecture.md").read_text()

    def rows(parent, name):
        return [(parent / one, rest) for one, rest in re.findall(rf"^\| `{name}` \|.*\|(.*)\|$", page, re.MULTILINE)]

    def folders_in(parent):
        return {path for path in parent.iterdir() if path.is_dir()}

    plan = ROOT / "jcl/plan"
    faults = faults_in(
        rows(ROOT, r"(jcl/\w+|transport|kernels)"),
        folders_in(ROOT / "jcl") | {ROOT / "transport", ROOT / "kernels"},
        r"#include <(?:jcl/(?=\w+/)|(?=transport/|kernels/))(\w+)/",
    )
    faults += faults_in(rows(plan, r"(\w+)/"), folders_in(plan), r"#include <jcl/plan/(\w+)")
    for name in ("access", "api"):
        if beyond := includes_of(ROOT / "jcl" / name, r"#include <jcl/plan/(\w+)") - {"geometry"}:
            faults.append(f"jcl/{name} includes the planner's {', '.join(sorted(beyond))}")
    return "\n".join(faults) or 0


if __name__ == "__main__":
    sys.exit(main())
