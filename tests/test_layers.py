"""A part of the package imports only from the rows below its own, and no imports form a circle."""

import ast
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

import gp_modulation

LAYERS = [
    {"__main__", "__init__", "sklearn"},
    {"cli"},
    {"api"},
    {"perceptron", "problems", "backprop"},
    {"report"},
    {"evolution"},
    {"analysis"},
    {"search", "tracing", "classifier"},
    {"scoring"},
    {"language", "runs", "tables"},
    {"parallel"},
    {"numerics"},
    {"common"},
]
ROW = {part: row for row, parts in enumerate(LAYERS) for part in parts}
PACKAGE = Path(gp_modulation.__file__).parent
SOURCES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts): path.read_text()
    for path in PACKAGE.rglob("*.py")
}


def imported(source):
    """Names within the package, also from imports inside functions and those only for types."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), "the kernel cache follows absolute imports only"
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names += [prefix + alias.name for alias in node.names]
    return [name.partition(".")[2] for name in names if name.startswith("gp_modulation.")]


def breaches(part, source):
    used = {name.split(".")[0] for name in imported(source)}
    return {other for other in used - {part} if ROW[other] <= ROW[part]}


def check_for_circles(sources):
    def module(name):
        return name if name in sources else name.rpartition(".")[0]

    graph = {name: set(map(module, imported(source))) for name, source in sources.items()}
    TopologicalSorter(graph).prepare()


def test_no_module_imports_from_its_own_row_or_above():
    found = {name: breaches(name.split(".")[0], source) for name, source in SOURCES.items()}
    assert len(found) > 100
    assert {name: parts for name, parts in found.items() if parts} == {}


def test_a_breach_is_noticed():
    source = "def late():\n from gp_modulation import problems, runs\nimport gp_modulation.cli.main"
    assert breaches("perceptron", source) == {"problems", "cli"}


def test_no_imports_form_a_circle():
    check_for_circles(SOURCES)


def test_a_circle_is_noticed_inside_a_function_and_a_subfolder():
    sources = {
        "a.b.one": "from gp_modulation.a.b import two",
        "a.b.two": "def late():\n from gp_modulation.a.b.one import name",
    }
    with pytest.raises(CycleError):
        check_for_circles(sources)


def test_the_top_of_the_package_holds_only_the_ways_in():
    names = {path.stem for path in PACKAGE.glob("*.py")}
    assert names == {"__init__", "__main__", "sklearn"}


def test_computing_never_prints():
    printing = {
        name
        for name, source in SOURCES.items()
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Name) and node.id == "print"
    }
    others = {name for name in printing if not name.startswith("cli.")}
    assert others == {"parallel.notices", "report.progress"}
