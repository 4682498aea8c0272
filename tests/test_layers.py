"""A part of the package imports only from the rows below its own."""

import ast
from pathlib import Path

import gp_modulation

LAYERS = [
    {"__main__", "__init__"},
    {"cli"},
    {"api", "diagnosis"},
    {"report", "comparisons"},
    {"jobs", "genotypes"},
    {"experiments"},
    {"subjects"},
    {"evolution", "backprop"},
    {"analysis"},
    {"perceptron", "theory"},
    {"language", "runs"},
    {"numerics", "text"},
    {"errors"},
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
    source = "def late():\n from gp_modulation import theory, runs\nimport gp_modulation.cli.main"
    assert breaches("perceptron", source) == {"theory", "cli"}
