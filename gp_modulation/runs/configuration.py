"""From a TOML file or a built-in name, and `KEY=VALUE` overrides, to one table."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from gp_modulation.common.errors import InputError, suggestion
from gp_modulation.common.text import read_text
from gp_modulation.runs.settings import RunSettings, flatten, validate

_Settings = TypeVar("_Settings", bound=RunSettings)

BUILT_IN = Path(__file__).parent.parent / "configs"
MAX_NESTING = 8
SOURCE = re.compile(r"(.+\.py)(?::(\w+))?", re.DOTALL)
"""FILE.py or FILE.py:Class."""


def built_in_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.toml"))


def locate(config: str | Path) -> Path:
    """The file that a path or a built-in name stands for."""
    name, path = str(config), Path(config)
    if name.lower() in built_in_names() and not path.is_file():
        return BUILT_IN / f"{name.lower()}.toml"
    if path.exists():
        return path
    hint = "" if path.suffix or len(path.parts) > 1 else f": {suggestion(name, built_in_names())}"
    raise InputError(f"no file or built-in configuration is called '{name}'{hint}")


def read_config(config: Any) -> tuple[Path, dict[str, Any]]:
    """A CONFIG's table, and the folder that its paths start from.

    A file of Python, or an object, stands for the table that names it as its problem.
    """
    if not isinstance(config, str | Path) or SOURCE.fullmatch(str(config)):
        return Path(), {"problem": config}
    path = locate(config)
    return path.parent, read_table(path)


def _lower_keys(table: Mapping[str, Any], depth: int = 0) -> dict[str, Any]:
    if depth > MAX_NESTING:
        raise InputError(f"tables are nested deeper than the limit of {MAX_NESTING}")
    lowered: dict[str, Any] = {}
    for key, value in table.items():
        if key.lower() in lowered:
            raise InputError(f"the key '{key.lower()}' is given twice, in different letter case")
        lowered[key.lower()] = _lower_keys(value, depth + 1) if isinstance(value, dict) else value
    return lowered


def read_table(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return _lower_keys(tomllib.loads(text))
    except RecursionError:
        raise InputError(f"{path}: brackets are nested too deeply") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def parse_value(text: str) -> Any:
    """TOML, or else a bare string; in a list, bare strings too."""
    text = text.strip()
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        if text.startswith("[") and text.endswith("]") and "[" not in text[1:]:
            return [parse_value(item) for item in split_values(text[1:-1])]
        return text


def split_values(text: str) -> list[str]:
    """Cut at the commas that stand outside brackets and quotes."""
    values, start, depth, quote = [], 0, 0, ""
    for position, character in enumerate(text):
        if quote or character in "'\"":
            quote = "" if character == quote else quote or character
        elif character == "," and depth == 0:
            values.append(text[start:position])
            start = position + 1
        else:
            depth += (character in "([{") - (character in ")]}")
    return [value.strip() for value in (*values, text[start:]) if value.strip()]


def split_assignment(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (equals and key.strip()):
        raise InputError(f"expected KEY=VALUE, such as task.dimension=21, not '{text}'")
    return key.strip().lower(), value


def override(table: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of the table with the changes, whose keys are dotted or nested.

    A change to a key of `[task]` takes it out of the table's `[mixture]`, which would hide it.
    """
    merged = _lower_keys(table)
    emptied = {
        key: value for key, value in changes.items() if isinstance(value, dict) and not value
    }
    changed, mixture = flatten(_lower_keys(changes)) | emptied, merged.get("mixture")
    if isinstance(mixture, dict):
        merged["mixture"] = {key: mixture[key] for key in mixture if f"task.{key}" not in changed}
    for key, value in changed.items():
        *tables, name = key.split(".")
        place = merged
        for part in tables:
            place = place.setdefault(part, {})
            if not isinstance(place, dict):
                raise InputError(f"cannot set '{key}': '{part}' is a value, not a table")
        place[name] = value
    return _lower_keys(merged)


def settings_from(
    model: type[_Settings], folder: Path, table: Mapping[str, Any], changes: Mapping[str, Any]
) -> _Settings:
    """The settings of a table that lies in the folder, with the data files that they name."""
    changed = flatten(override({}, changes))
    return validate(model, override(table, changes)).with_files(folder, changed)
