"""Writes docs/configuration.md from the settings' own definitions."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from gp_modulation.api.kinds import KINDS, kind_named
from gp_modulation.problems.defaults import FINAL_DEFAULTS, SEARCH_DEFAULTS
from gp_modulation.runs.configuration import built_in_names, locate
from gp_modulation.runs.settings import fields

PAGE = Path(__file__).parent.parent / "docs/configuration.md"
INTRODUCTION = """\
# Configuration

<!-- Written by scripts/write_configuration.py. Change the settings or that script, not this. -->

A *configuration* holds the settings of a run. The CONFIG in `gpmod run CONFIG` is a built-in name
or a TOML file. A file needs only the keys that differ from the defaults. In this one, `dimension`
under `[task]` is the key that the tables below call `task.dimension`:

```toml
seed = 7

[task]
dimension = 21
label_noise = 0.05
```

`--set KEY=VALUE` changes one key on the command line, as in `--set task.dimension=21`. VALUE is
written as in TOML, but text needs no quotes, even in a list such as
`--set language.operators=[+,-,*,abs]`.

An unknown key is an error. Letter case does not matter. A file is UTF-8, or UTF-16 with a
byte-order mark. † marks our choice where the paper is silent.
"""
ABOUT = {
    "modulation": "This is the default experiment, which evolves the [perceptron's](model.md) "
    "rule.\nThe keys under `language` are explained in [Language](language.md), and those under "
    "`evolution`,\n`archive` and `final` in [Evolution](evolution.md).",
    "backprop": "This evolves the numbers in [backpropagation](backprop.md).",
    "problem": "This evolves the rules of a [learner written in NumPy](problems.md), whose own "
    "settings also go\nunder `task`.",
    "recordings": "A problem that replays [recordings](recordings.md) is of this kind. "
    "`archive.node_price` is\nby default 6 "
    "over the number of searched trials, and at least 0.0001.",
}
LIKE = {"problem": "modulation", "recordings": "problem"}
_BOUNDS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}


def _allowed(field: Any) -> str:
    if get_origin(field.annotation) is Literal:
        return ", ".join(f"`{choice}`" for choice in get_args(field.annotation))
    limits = (
        (sign, getattr(m, name, None)) for m in field.metadata for name, sign in _BOUNDS.items()
    )
    return ", ".join(f"{sign} {_limit(limit)}" for sign, limit in limits if limit is not None)


def _limit(number: float) -> str:
    return {2**63: "2⁶³", 10**12: "10¹²", 1e-12: "10⁻¹²"}.get(number, f"{number:,}")


def _lines() -> Iterator[str]:
    yield INTRODUCTION
    yield "## Built-in configurations\n"
    yield "They are the files in `configs/`. Those whose names begin with `backprop` are listed"
    yield "[with that experiment](backprop.md#built-in-conditions).\n"
    yield "| Name | What |\n|---|---|"
    for name in built_in_names():
        if name.startswith("backprop"):
            continue
        comments = (line[2:] for line in locate(name).read_text().splitlines() if line[:1] == "#")
        yield f"| `{name}` | {next(comments)} |"
    tables = {name: list(_rows(name)) for name in KINDS}
    for name, rows in tables.items():
        yield f'\n## `experiment = "{name}"`\n\n{ABOUT[name]}\n'
        if like := LIKE.get(name):
            rows = [row for row in rows if row not in tables[like]]
            yield f'The keys that are not listed here are as for `"{like}"`.\n'
        yield "| Key | Default | Allowed | Meaning |\n|---|---|---|---|"
        yield from rows


def _rows(name: str) -> Iterator[str]:
    model = kind_named(name).settings
    defaults = SEARCH_DEFAULTS | FINAL_DEFAULTS | model.defaults_for(None) if name in LIKE else {}
    for key, field in fields(model).items():
        if key != "experiment":
            default = json.dumps(defaults.get(key, field.default))
            yield f"| `{key}` | `{default}` | {_allowed(field)} | {field.description} |"


def page() -> str:
    return "\n".join(_lines()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
