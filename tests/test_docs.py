"""The docs' commands and Python run as they stand, but for much smaller runs."""

import doctest
import re
import runpy
import shlex
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from deap import gp

import gp_modulation
from gp_modulation.api import runs, studies
from gp_modulation.cli.arguments import parse_arguments
from tests.support import SMALL, flags

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "ARCHITECTURE.md", *sorted(ROOT.glob("docs/*.md"))]
COMMAND = re.compile(r"^(?: {4})?(?:\S*mpiexec -n \d+ )?(?:scripts/)?gpmod (.*)", re.MULTILINE)


def shrunk(words):
    if words[0] not in ("run", "study"):
        return words
    small = {"evolution.years": 10, "learning.hidden": 4} if "backprop" in words[1] else SMALL
    return [*words, *flags(small), "--threads", "1", *["--seeds", "1"] * (words[0] == "study")]


def shrink_runs(monkeypatch):
    def briefly(start, *arguments, settings=None, **options):
        seeds = {"seeds": 1} if "seeds" in options else {}
        return start(*arguments, settings=(settings or {}) | SMALL, **options | seeds, threads=1)

    for module, name in ((runs, "evolve"), (studies, "study")):
        monkeypatch.setattr(module, name, partial(briefly, getattr(module, name)))


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_and_examples_work(page, gpmod, monkeypatch, request):
    text = page.read_text().replace("\\\n", "")
    if "import torch" in text:
        request.getfixturevalue("torch")
    for folder in ("validation", "examples"):
        Path(folder).symlink_to(ROOT / folder)
    for table in re.findall(r"^    a,b,sum,carry\n(?:    .+\n)+", text, re.MULTILINE):
        Path("adder.csv").write_text(table)
    for table in re.findall(r"^    width,height,colour,ripe\n(?:    .+\n)+", text, re.MULTILINE):
        Path("fruit.csv").write_text(table)
    for source, name in re.findall(r"```python\n(# (\w+\.py)\n.*?)```", text, re.DOTALL):
        Path(name).write_text(source)
    for line in COMMAND.findall(text):
        words = shlex.split(line.partition(" > ")[0], comments=True)  # without a redirection
        if parse_arguments(words).device == "cpu":
            outcome = gpmod(*shrunk(words))
            assert outcome.status == 0, f"gpmod {line}\n{outcome.err}"

    shrink_runs(monkeypatch)
    for source in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(source, {})


def test_the_examples_in_docstrings_work(tmp_path, monkeypatch):
    """They are read in this order, and what one shows must be so."""
    monkeypatch.chdir(tmp_path)
    shrink_runs(monkeypatch)
    names = {"gpm": gp_modulation, "gp": gp, "np": np, "pandas": pd}
    for name in sorted(gp_modulation.__all__, key=lambda name: name not in ("Run", "Study")):
        for test in doctest.DocTestFinder().find(getattr(gp_modulation, name), name):
            for example in (one for one in test.examples if doctest.SKIP not in one.options):
                if example.want:
                    assert repr(eval(example.source, names)) == example.want.strip()
                else:
                    exec(example.source, names)


def test_the_pattern_finds_the_commands():
    assert sum(len(COMMAND.findall(page.read_text())) for page in PAGES) > 30


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_configuration_reference_is_up_to_date():
    script = runpy.run_path(str(ROOT / "scripts/write_configuration.py"))
    assert script["PAGE"].read_text() == script["page"]()
