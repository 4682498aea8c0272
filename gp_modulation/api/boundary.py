"""From what a Python caller may pass to the typed values that the rest of the package takes."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, SupportsIndex, TypeAlias

from deap import gp

from gp_modulation.api.query import Query
from gp_modulation.api.trees import RuleTree
from gp_modulation.common.errors import InputError
from gp_modulation.common.plain import is_array, plain
from gp_modulation.evolution.reading import RuleSource, TreeText, home_of
from gp_modulation.language.primitives import tree_text
from gp_modulation.parallel.team import Team
from gp_modulation.runs.configuration import override
from gp_modulation.runs.settings import flatten
from gp_modulation.tracing.problem import Problem

PathLike: TypeAlias = str | os.PathLike[str]
"""A `Run` and a `Study` are paths too."""
Rule: TypeAlias = PathLike | gp.PrimitiveTree | Mapping[str, str | gp.PrimitiveTree]
"""A mapping gives a formula or a tree for each rule of a problem."""
ProblemLike: TypeAlias = Problem | type[Problem] | PathLike
"""A problem, its class, or what `--config` takes."""
Settings: TypeAlias = Mapping[str, Any]
Whole: TypeAlias = SupportsIndex
"""Python's integer, or NumPy's."""

_RULES = "text, a DEAP tree, a run, or a dict of a problem's rules"


def _refusal(name: str, wanted: str, value: Any) -> InputError:
    return InputError(f"{name} should be {wanted}, not {value!r:.60}")


def whole_number(value: Any, name: str) -> int:
    number = plain(value)
    if type(number) is not int and not (type(number) is float and number.is_integer()):
        raise _refusal(name, "a whole number", value)
    return int(number)


def path_of(value: Any, name: str) -> Path:
    text = plain(value)
    if not isinstance(text, str) or "\0" in text:
        raise _refusal(name, "a path", value)
    return Path(text).expanduser()


def texts_of(value: Any, name: str) -> list[str]:
    """One text stands for a list of one."""
    texts = plain(sorted(value, key=str) if isinstance(value, set | frozenset) else value)
    texts = list(texts) if isinstance(texts, Iterable) and not isinstance(texts, str) else [texts]
    if not all(isinstance(text, str) for text in texts):
        raise _refusal(name, "a list of texts", value)
    return texts


def team_of(threads: Whole | None, device: str = "cpu") -> Team:
    if plain(device) not in ("cpu", "cuda"):
        raise _refusal("device", '"cpu" or "cuda"', device)
    return Team(None if threads is None else whole_number(threads, "threads"), device=str(device))


def config_of(config: Any, name: str = "problem") -> Any:
    if isinstance(config, Problem) or (isinstance(config, type) and issubclass(config, Problem)):
        return config
    if not isinstance(config, str | os.PathLike) or "\0" in plain(config):
        hint = "; give a dict as settings=" if isinstance(config, Mapping) else ""
        wanted = "a built-in name, a file, a run, or a gpm.Problem"
        raise InputError(f"{_refusal(name, wanted, config)}{hint}")
    return os.path.expanduser(plain(config))  # noqa: PTH111 (a Path would drop a leading ./)


def setting_value(key: str, value: Any) -> Any:
    """A task's arrays stay arrays, since a problem may want them so."""
    if key == "evolution.start_from":
        return list(map(_rule_text, rules_in(value)))
    if key.startswith("mixture.") and (is_array(value) or isinstance(value, list | tuple)):
        return [item if is_array(item) else plain(item) for item in value]
    if key.startswith("task.") and (is_array(value) or isinstance(value, list | tuple)):
        return value
    return plain(value)


def changes_of(settings: Settings | None, seed: Whole | None = None) -> dict[str, Any]:
    """By dotted key."""
    if not isinstance(settings, Mapping | None):
        raise _refusal("settings", 'a dict, such as {"task.dimension": 21}', settings)
    changes = {key: setting_value(key, value) for key, value in _dotted(settings or {}).items()}
    return changes if seed is None else changes | {"seed": plain(seed)}


def varied_of(vary: Any) -> dict[str, list[Any]]:
    """The values of each dotted key."""
    if not isinstance(vary, Mapping | None):
        raise _refusal("vary", 'like {"task.dimension": [5, 21]}', vary)
    varied = {}
    for key, values in flatten(vary or {}).items():
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise InputError(f"vary needs a list of values for '{key}', not {values!r:.60}")
        varied[key.lower()] = [setting_value(key.lower(), value) for value in values]
    return varied


def _dotted(settings: Mapping[Any, Any]) -> dict[str, Any]:
    """An empty table stays, as it clears the configuration's own."""
    table = override({}, _as_dicts(settings))
    emptied = [key for key, value in settings.items() if type(value) is dict and not value]
    return flatten(table) | {key.lower(): {} for key in emptied}


def _as_dicts(table: Mapping[Any, Any], depth: int = 0) -> dict[str, Any]:
    for key in table:
        if not isinstance(key, str):
            raise _refusal("the key of a setting", 'text, such as "task.dimension"', key)
    return {
        key: _as_dicts(value, depth + 1) if isinstance(value, Mapping) and depth < 10 else value
        for key, value in table.items()
    }


def definitions_of(define: Iterable[str]) -> dict[str, Any]:
    return {"language.define": texts} if (texts := texts_of(define, "define")) else {}


def is_one_rule(rules: Any) -> bool:
    is_whole = isinstance(rules, str | bytes | gp.PrimitiveTree | Mapping)
    return is_whole or not isinstance(rules, Iterable) or getattr(rules, "ndim", 1) == 0


def rules_in(rules: Any) -> list[Any]:
    return [rules] if is_one_rule(rules) else list(rules)


def rule_source(rule: Any) -> RuleSource:
    if isinstance(rule, gp.PrimitiveTree):
        return TreeText(tree_text(rule), getattr(rule, "home", None))
    if isinstance(rule, Mapping):
        text = ", ".join(f"{name} = {_rule_text(one)}" for name, one in rule.items())
        homes = (one.home for one in rule.values() if isinstance(one, RuleTree) and one.home)
        return TreeText(text, next(homes, None))
    if type(given := plain(rule)) in (str, int, float):
        return os.path.expanduser(str(given))  # noqa: PTH111
    if type(given).__str__ is object.__str__:
        raise _refusal("a rule", _RULES, rule)
    return TreeText(str(given))  # such as SymPy's expression


def _rule_text(rule: Any) -> str:
    source = rule_source(rule)
    return source.text if isinstance(source, TreeText) else source


def query_of(rules: Iterable[Any], changes: Settings, problem: ProblemLike | None = None) -> Query:
    sources = list(map(rule_source, rules := list(rules)))
    has_dict = any(isinstance(rule, Mapping) for rule in rules)
    if has_dict and problem is None and not any(map(home_of, sources)):
        raise InputError("a dict of rules is a problem's program, so give problem= too")
    return Query(sources, changes, None if problem is None else config_of(problem))
