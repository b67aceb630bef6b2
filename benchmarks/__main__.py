"""Run the named benchmarks, or all of them, and print a Markdown table."""

import argparse
import pkgutil
from importlib import import_module

import benchmarks
from benchmarks.timing import Figure, Ratio


def _number(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g}"


def _cells(row: Ratio | Figure) -> list[str]:
    if isinstance(row, Ratio):
        ratio = row.ours / row.theirs
        goal = "" if row.goal is None else f"≥ {row.goal:g}×" + ("" if ratio >= row.goal else " **missed**")
        return [f"{_number(row.ours)} {row.unit}", f"{row.peer}: {_number(row.theirs)}", f"{_number(ratio)}×", goal]
    goal = ""
    if row.at_least is not None:
        goal = f"≥ {row.at_least:g}" + ("" if row.value >= row.at_least else " **missed**")
    if row.at_most is not None:
        goal = f"≤ {row.at_most:g}" + ("" if row.value <= row.at_most else " **missed**")
    return [f"{_number(row.value)} {row.unit}", "", "", goal]


def main() -> None:
    modules = pkgutil.iter_modules(benchmarks.__path__)
    known = [m.name for m in modules if m.name not in ("__main__", "timing", "honesty")]
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    names = parser.parse_args().names or known
    if strangers := set(names) - set(known):
        parser.error(f"no benchmark named {', '.join(sorted(strangers))}")
    print("| work | mcviz | peer | ratio | goal |\n|---|---|---|---|---|")
    for name in names:
        for row in import_module(f"benchmarks.{name}").measure():
            print("|", " | ".join([row.work, *_cells(row)]), "|", flush=True)


if __name__ == "__main__":
    main()
