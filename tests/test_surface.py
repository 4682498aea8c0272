"""What users' programs rely on. Lines may be added to surface.txt, but none changed or removed."""

import dataclasses
import inspect
from pathlib import Path

import gp_modulation
from gp_modulation.cli.arguments import build_parser
from gp_modulation.experiments.registry import EXPERIMENTS, experiment_class
from gp_modulation.perceptron.language import NAMED_RULES, PERCEPTRON
from gp_modulation.runs.configuration import built_in_names
from gp_modulation.runs.settings import fields
from gp_modulation.sklearn import EvolvedClassifier


def python_names():
    for name in gp_modulation.__all__:
        thing = getattr(gp_modulation, name)
        yield f"python {name}"
        if inspect.isfunction(thing):
            for place, parameter in enumerate(inspect.signature(thing).parameters.values()):
                position = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else place
                yield f"python {name} {position} {parameter.replace(annotation=parameter.empty)}"
        elif dataclasses.is_dataclass(thing):
            yield from (f"python {name}.{field.name}" for field in dataclasses.fields(thing))
        elif inspect.isclass(thing):
            yield from (f"python {name}.{member}" for member in vars(thing) if member[0] != "_")


def classifier_names():
    for name, default in EvolvedClassifier().get_params().items():
        yield f"sklearn EvolvedClassifier {name}={default!r}"
    yield from (
        f"sklearn EvolvedClassifier.{name}" for name in vars(EvolvedClassifier) if name[0] != "_"
    )


def command_line():
    for name, command in build_parser()._subparsers._group_actions[0].choices.items():
        for action in command._actions[1:]:
            for choice in action.choices or [""]:
                flag = (action.option_strings or [action.metavar])[0]
                yield f"gpmod {name} {flag} {choice}".strip()


def surface():
    yield from python_names()
    yield from classifier_names()
    yield from command_line()
    for name in EXPERIMENTS:
        kind = experiment_class(name)
        for key, field in fields(kind.Settings).items():
            yield f"{name} {key} = {kind.defaults.get(key, field.default)}"
    yield from (f"configuration {name}" for name in built_in_names())
    yield from (f"language {atom.name}" for atom in PERCEPTRON.public_atoms)
    yield from (f"language {name}" for name in (*NAMED_RULES, "bound"))


def test_the_public_surface_is_the_pinned_one():
    assert set(surface()) == set(Path(__file__).with_name("surface.txt").read_text().splitlines())
