"""Writes docs/configuration.md from the settings' own definitions."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from gp_modulation.experiments.registry import EXPERIMENTS, experiment_class
from gp_modulation.runs.configuration import built_in_names, locate
from gp_modulation.runs.settings import fields

PAGE = Path(__file__).parent.parent / "docs/configuration.md"
INTRODUCTION = """\
# Configuration

<!-- Written by scripts/write_configuration.py. Change the settings or that script, not this. -->

CONFIG is a TOML file or a built-in name. Every key has a default, and an unknown key is an error
that suggests the nearest one. Letter case does not matter. A file is UTF-8, or UTF-16 with a
byte-order mark, of up to 64 MB.

```toml
seed = 7

[task]
dimension = 21
label_noise = 0.05
```

`--set KEY=VALUE` changes one key, as in `--set task.dimension=21`. VALUE is TOML, or else a bare
string; lists may be bare too, as in `--set language.operators=[+,-,*,abs]`. A run that would not
fit in the machine's memory is refused before anything is written.

† marks our choice where the paper is silent.
"""
_BOUNDS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}


def _allowed(field: Any) -> str:
    if get_origin(field.annotation) is Literal:
        return ", ".join(f"`{choice}`" for choice in get_args(field.annotation))
    limits = (
        (sign, getattr(m, name, None)) for m in field.metadata for name, sign in _BOUNDS.items()
    )
    return ", ".join(f"{sign} {limit:,}" for sign, limit in limits if limit is not None)


def _lines() -> Iterator[str]:
    yield INTRODUCTION
    yield "## Built-in configurations\n\nThey are the files in `configs/`.\n"
    yield "| Name | What |\n|---|---|"
    for name in built_in_names():
        comments = (line[2:] for line in locate(name).read_text().splitlines() if line[:1] == "#")
        yield f"| `{name}` | {next(comments)} |"
    first_rows: list[str] = []
    for name in EXPERIMENTS:
        rows = list(_rows(experiment_class(name)))
        yield f'\n## `experiment = "{name}"`\n'
        if len(set(rows) & set(first_rows)) > len(rows) / 2:
            rows = [row for row in rows if row not in first_rows]
            yield "Its other keys are as in the first table.\n"
        yield "| Key | Default | Allowed | Meaning |\n|---|---|---|---|"
        yield from rows
        first_rows = first_rows or rows


def _rows(kind: Any) -> Iterator[str]:
    for key, field in fields(kind.Settings).items():
        if key != "experiment":
            default = json.dumps(kind.defaults.get(key, field.default))
            yield f"| `{key}` | `{default}` | {_allowed(field)} | {field.description} |"


def page() -> str:
    return "\n".join(_lines()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
