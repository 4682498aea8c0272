"""The class that a user's learner derives from, with its settings and what it must declare."""

import inspect
import keyword
import linecache
import os
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from numbers import Real
from typing import Annotated, Any, ClassVar, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
from pydantic import ConfigDict, Field, PydanticUserError, create_model
from pydantic_core import core_schema

from gp_modulation.common.errors import suggestion
from gp_modulation.runs.settings import Section, validate
from gp_modulation.scoring.task import MAX_EXAMPLES
from gp_modulation.tracing.losses import LARGEST_WORST
from gp_modulation.tracing.mistakes import (
    Place,
    blame_user,
    current_place,
    first_line,
    mistake,
)
from gp_modulation.tracing.replay import Recordings

SomeProblem = TypeVar("SomeProblem", bound="Problem")

_OBJECTIVES = ("mean", "integrated", "final")
_DECLARATIONS = ("rules", "known", "defaults", "worst", "objective")
_TAKEN_SETTINGS = ("replicas", "held_out")
_EXAMPLES = Annotated[int, Field(ge=1, le=MAX_EXAMPLES, description="The length of a life.")]


class Table:
    """The annotation of a setting that takes the path of a CSV file, or an array.

    It reaches `start` and `step` as rows of numbers, which `Problem.read_table` makes.
    """

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        def keep(value: Any) -> Any:
            if value is None or isinstance(value, os.PathLike) or hasattr(value, "__len__"):
                return value
            raise ValueError("should be the path of a CSV file, or an array")

        return core_schema.no_info_plain_validator_function(keep)


class Problem:
    """One life of a learner, in plain NumPy, with holes where evolution is to find the rules.

    A subclass declares `rules` and `worst`, and defines `start` and `step`. Its annotated
    attributes are its settings, and the arguments of its constructor.
    """

    examples: int = 100
    """The length of a life."""

    rules: ClassVar[Mapping[str, Sequence[str]]]
    """Each rule's name, and the names of its inputs."""
    known: ClassVar[Mapping[str, str]] = {}
    """Named programs that results are shown beside. The gap is measured against the first."""
    defaults: ClassVar[Mapping[str, Any]] = {}
    """Other settings that suit this problem, by dotted key."""
    worst: ClassVar[float]
    """The largest loss that counts."""
    memory: ClassVar[int] = 0
    """The most numbers that evolution may keep in a rule, with `average` and `previous`."""
    log_loss: ClassVar[bool] = False
    """On recordings: whether the loss is minus the log of the probability of what happened."""
    objective: ClassVar[str] = "mean"
    """The cost is the "mean" loss, the "integrated" sum of age times loss, or the "final" loss."""

    _defined_at: ClassVar[Place | None] = None

    def __init_subclass__(cls) -> None:
        cls._defined_at = current_place()

    def __init__(self, **settings: Any) -> None:
        plain = {
            name: value.item() if isinstance(value, np.generic) else value
            for name, value in settings.items()
        }
        problem_class: Any = type(self)
        vars(self).update(validate(_settings_model(problem_class), plain))

    def __repr__(self) -> str:
        def shown(value: Any) -> str:
            is_array = isinstance(value, np.ndarray)
            return f"<array of shape {value.shape}>" if is_array else repr(value)

        words = (f"{name}={shown(value)}" for name, value in settings_of(self).items())
        return f"{type(self).__name__}({', '.join(words)})"

    def read_table(self, table: Any) -> np.ndarray:
        """The rows that a `Table` setting becomes. It may be called on several parts of the table.

        `table` can also be read as a pandas `frame()`, as `labelled(label, ignore)`, or as a binary
        `mapping(outputs)`.
        """
        return table.numbers()

    def start(self, random: Any) -> dict[str, Any]:
        """The state at birth: a dict of numbers and arrays."""
        raise NotImplementedError

    def step(self, state: Any, rule: Any, random: Any, age: Any) -> tuple[Any, ...]:
        """Learn from one example, with `age` counting from 1.

        Gives the new state and one loss, and then perhaps a dict of other numbers to measure.
        """
        raise NotImplementedError


def setting_fields(problem_class: type[Problem]) -> dict[str, tuple[Any, Any]]:
    """Each setting's annotation and default. As in pydantic, `...` stands for no default."""
    # A file that was run without being registered as a module has its names only here.
    names = getattr(problem_class.step, "__globals__", None)
    with blame_user(problem_class._defined_at):
        hints = get_type_hints(problem_class, localns=names, include_extras=True)
    return {
        name: (_EXAMPLES if name == "examples" else hint, getattr(problem_class, name, ...))
        for name, hint in hints.items()
        if name not in _DECLARATIONS
        and not name.startswith("_")
        and ClassVar not in (hint, get_origin(hint))
    }


def settings_of(problem: Problem) -> dict[str, Any]:
    return {name: getattr(problem, name) for name in setting_fields(type(problem))}


def memory_of(problem: Problem) -> Any:
    """As it is declared. With a type, `memory` is one of the problem's own settings instead."""
    return 0 if "memory" in setting_fields(type(problem)) else problem.memory


def data_setting(problem_class: type[Problem], *kinds: type) -> str | None:
    """The name of the setting that is annotated as such a kind of data, if there is one."""
    return next(iter(_data_settings(problem_class, kinds)), None)


def with_settings(problem: SomeProblem, **changes: Any) -> SomeProblem:
    """A new problem of the same class, with some settings changed."""
    problem_class, settings = type(problem), settings_of(problem) | changes
    if problem_class.__init__ is Problem.__init__:
        return problem_class(**settings)
    with blame_user(place_of(problem_class, "__init__")):
        return problem_class(**settings)


def place_of(problem_class: type[Problem], name: str) -> Place | None:
    """Where the class defines this attribute or method, or else where the class begins."""
    owner = next((base for base in problem_class.__mro__ if name in vars(base)), Problem)
    if owner is not Problem and inspect.isfunction(vars(owner)[name]):
        return first_line(vars(owner)[name])
    begins = vars(owner).get("_defined_at") or problem_class._defined_at
    if begins and owner is not Problem:
        lines = linecache.getlines(begins.file)[begins.line :]
        for number, text in enumerate(lines, begins.line + 1):
            if re.match(rf"\s+{name}\s*[:=]", text):
                return Place(begins.file, number)
    return begins


def check_declaration(problem: Problem) -> None:
    """Raise `InputError` unless all that the class declares is well formed."""
    with blame_user(type(problem)._defined_at):
        for name, fault in _faults(problem):
            raise mistake(place_of(type(problem), name), fault)


class _Settings(Section):
    """The base of a problem's settings."""

    model_config = ConfigDict(
        validate_default=True, arbitrary_types_allowed=True, protected_namespaces=()
    )


@cache
def _settings_model(problem_class: type[Problem]) -> type[Section]:
    settings: dict[str, Any] = setting_fields(problem_class)
    try:
        with warnings.catch_warnings(action="ignore"):  # of a name that pydantic also has
            return create_model(problem_class.__name__, __base__=_Settings, **settings)
    except (PydanticUserError, NameError, TypeError, ValueError) as error:
        cause = f"its annotated attributes cannot be settings: {str(error).splitlines()[0]}"
        raise mistake(problem_class._defined_at, cause) from None


def _data_settings(problem_class: type[Problem], kinds: Sequence[type]) -> list[str]:
    def is_data(annotation: Any) -> bool:
        return annotation in kinds or any(map(is_data, get_args(annotation)))

    return [name for name, (hint, _) in setting_fields(problem_class).items() if is_data(hint)]


def _faults(problem: Problem) -> Iterator[tuple[str, str]]:
    """What is wrong with the declaration, and in which attribute. Only the first is reliable."""
    from gp_modulation.language.memory import MAX_MEMORY  # which is slow to import

    methods = {"start": ["random"], "step": ["state", "rule", "random", "age"]}
    for name, parameters in methods.items():
        is_defined = getattr(type(problem), name) is not getattr(Problem, name)
        if not is_defined or not _takes(getattr(problem, name), parameters):
            yield name, f"a problem needs the method {name}(self, {', '.join(parameters)})"
    for fault in _faults_of_rules(getattr(problem, "rules", None)):
        yield "rules", fault
    worst = getattr(problem, "worst", None)
    if not isinstance(worst, Real) or not abs(float(worst)) <= LARGEST_WORST:
        limits = f"a number within ±{LARGEST_WORST:g}"
        yield "worst", f"a problem needs `worst`, the largest loss that counts: {limits}"
    if type(memory := memory_of(problem)) is not int or not 0 <= memory <= MAX_MEMORY:
        yield "memory", f"memory counts the numbers that a rule may keep, from 0 to {MAX_MEMORY}"
    if problem.objective not in _OBJECTIVES:
        hint = suggestion(str(problem.objective), _OBJECTIVES)
        yield "objective", f"there is no objective {problem.objective!r:.40}: {hint}"
    if not _is_named(problem.known, str):
        yield "known", 'known should give each program a name, as in {"hebb": "dw = x * y"}'
    if not _is_named(problem.defaults, object):
        yield "defaults", 'defaults should hold settings, as in {"evolution.generations": 200}'
    for name in setting_fields(type(problem)):
        if name in _TAKEN_SETTINGS:
            yield name, f"task.{name} is a setting of every problem, so give this another name"
    for name in _data_settings(type(problem), (Table, Recordings))[1:]:
        yield name, "only one setting may be a gpm.Table or gpm.Recordings"


def _faults_of_rules(rules: Any) -> Iterator[str]:
    from gp_modulation.language.operators import SCALAR_OPERATORS  # which is slow to import

    if not rules or not _is_named(rules, list | tuple):
        yield 'a problem needs `rules`, with the inputs of each, as in rules = {"dw": ["x", "y"]}'
    operators = {operator.python_name for operator in SCALAR_OPERATORS}
    for rule, inputs in rules.items():
        for name in (rule, *inputs):
            if not isinstance(name, str) or not name.isidentifier() or keyword.iskeyword(name):
                yield f"{name!r:.40} cannot name a rule or an input, since it is no name in Python"
            if name in operators:
                yield f"'{name}' is an operator, so a rule or an input needs another name"
        if rule in ("np", "math"):
            yield f"a rule cannot be called '{rule}', since an exported program imports that"
        if len(set(inputs)) < len(inputs):
            yield f"the rule {rule} lists an input twice"


def _is_named(table: Any, kind: Any) -> bool:
    return isinstance(table, Mapping) and all(
        isinstance(name, str) and name and isinstance(value, kind) for name, value in table.items()
    )


def _takes(method: Any, arguments: list[str]) -> bool:
    try:
        inspect.signature(method).bind(*arguments)
    except TypeError:
        return False
    return True
