"""A part of the package imports only from the rows below its own."""

import ast
from pathlib import Path

import gp_modulation
from gp_modulation.experiments.registry import EXPERIMENTS

LAYERS = [
    {"__main__", "__init__", "sklearn"},
    {"cli", "problems"},
    {"api"},
    {"experiments"},
    {"report", "search", "perceptron", "backprop", "tracing", "classifier"},
    {"scoring"},
    {"language", "runs", "tables"},
    {"parallel"},
    {"numerics"},
    {"common"},
]
ROW = {part: row for row, parts in enumerate(LAYERS) for part in parts}
PACKAGE = Path(gp_modulation.__file__).parent


def breaches(part, source):
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), "the kernel cache follows absolute imports only"
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names += [prefix + alias.name for alias in node.names]
    used = {name.split(".")[1] for name in names if name.startswith("gp_modulation.")}
    return {other for other in used - {part} if ROW[other] <= ROW[part]}


def test_no_module_imports_from_its_own_row_or_above():
    found = {
        str(path): breaches(
            path.relative_to(PACKAGE).parts[0].removesuffix(".py"), path.read_text()
        )
        for path in PACKAGE.rglob("*.py")
    }
    assert len(found) > 100
    assert {path: parts for path, parts in found.items() if parts} == {}


def test_a_breach_is_noticed():
    source = "def late():\n from gp_modulation import search, runs\nimport gp_modulation.cli.main"
    assert breaches("perceptron", source) == {"search", "cli"}


def test_the_top_of_the_package_holds_only_the_ways_in():
    names = {path.stem for path in PACKAGE.glob("*.py")}
    assert names == {"__init__", "__main__", "sklearn"}


def test_only_the_registry_and_its_own_folder_name_an_experiment():
    for name, (module, _) in EXPERIMENTS.items():
        folder = PACKAGE.parent / Path(*module.split(".")).parent
        shared = [*PACKAGE.glob("api/*.py"), *PACKAGE.glob("cli/*.py")]
        for path in (*shared, *PACKAGE.glob("experiments/**/*.py")):
            if path.parent != folder and path.name != "registry.py":
                nodes = ast.walk(ast.parse(path.read_text()))
                tests = (node for node in nodes if isinstance(node, ast.Compare | ast.MatchValue))
                assert not any(repr(name) in ast.unparse(test) for test in tests), path
