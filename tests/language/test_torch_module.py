import copy
import io

import numpy as np
import pytest

from gp_modulation import InputError
from gp_modulation.language.atoms import Input
from gp_modulation.language.language import Language
from gp_modulation.language.memory import PROBLEM_OPERATORS
from gp_modulation.language.printers import infix
from gp_modulation.language.torch_module import torch_module
from tests.language.remembering import (
    LANGUAGE,
    SEQUENCES,
    STEPS,
    WIDTH,
    agrees,
    random_rules,
    rule,
)

ADAM = "-average(g, 0.1) / average(1, 0.1) / (sqrt(average(g^2, 0.001) / average(1, 0.001)) + 1e-8)"


def evolved(tree):
    exec(torch_module(tree, LANGUAGE), module := {})
    return module["Evolved"]


@pytest.fixture
def model(torch):
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Linear(5, 8), torch.nn.Tanh(), torch.nn.Linear(8, 1))


def trained(torch, model, optimiser, steps, scheduler=None):
    """The weights afterwards."""
    for step in steps:
        x = torch.randn(16, 5, generator=torch.Generator().manual_seed(step))
        optimiser.zero_grad(set_to_none=False)
        (model(x)[:, 0] - x[:, 0] * x[:, 1]).square().mean().backward()
        optimiser.step()
        if scheduler:
            scheduler.step()
    return torch.nn.utils.parameters_to_vector(model.parameters()).detach().numpy()


def test_adam_as_a_rule_is_pytorchs_adam(torch, model):
    def weights(optimiser_class):
        own = copy.deepcopy(model)
        return trained(torch, own, optimiser_class(own.parameters(), lr=0.01), range(200))

    theirs = weights(torch.optim.Adam)
    assert weights(evolved(rule(ADAM))) == pytest.approx(theirs, abs=1e-5)
    assert weights(evolved(rule(ADAM.replace("0.001", "0.002")))) != pytest.approx(theirs, abs=1e-3)


def test_groups_and_schedulers_work_as_for_adam(torch, model):
    def weights(optimiser_class):
        own = copy.deepcopy(model)
        groups = [{"params": own[0].parameters(), "lr": 0.03}, {"params": own[2].parameters()}]
        optimiser = optimiser_class(groups, lr=0.003)
        scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 30)
        return trained(torch, own, optimiser, range(30), scheduler)

    assert weights(evolved(rule(ADAM))) == pytest.approx(weights(torch.optim.Adam), abs=1e-5)


def test_a_saved_state_resumes_to_the_same_bits(torch, model):
    Evolved = evolved(rule(f"(1 - t) * ({ADAM}) + previous(g) - previous(t) * w"))
    optimiser = Evolved(model.parameters(), lr=0.01, steps=20)
    trained(torch, model, optimiser, range(10))
    torch.save(optimiser.state_dict(), file := io.BytesIO())
    twin = copy.deepcopy(model)
    resumed = Evolved(twin.parameters(), steps=1)
    resumed.load_state_dict(torch.load(io.BytesIO(file.getvalue()), weights_only=True))
    later = range(10, 20)
    assert (trained(torch, twin, resumed, later) == trained(torch, model, optimiser, later)).all()


def test_every_operator_has_the_engines_values(torch):
    rules = random_rules(120, seed=2)
    assert {node for tree in rules for node in tree} >= set(PROBLEM_OPERATORS)
    for tree in rules:
        w = torch.zeros(WIDTH, dtype=torch.float64)
        optimiser, changes = evolved(tree)([w], steps=STEPS), []
        for g, before in zip(SEQUENCES["g"], SEQUENCES["w"], strict=True):
            w[:], w.grad = torch.tensor(before), torch.tensor(g)
            optimiser.step()
            changes.append(w.numpy() - before)
        assert agrees(np.array(changes), tree, 1e-7), infix(tree)


def test_a_closure_a_late_group_and_a_weight_without_gradient(torch):
    first, late, frozen = (torch.zeros(1, requires_grad=True) for _ in range(3))
    optimiser = evolved(rule("t"))([first, frozen], steps=4)
    assert optimiser.step(lambda: (first + late).sum().backward() or "the loss") == "the loss"
    optimiser.add_param_group({"params": [late]})
    optimiser.step()
    assert [first.item(), late.item(), frozen.item()] == [0.75, 0.5, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [({}, "needs steps="), ({"steps": 0}, "over 0"), ({"steps": 5, "lr": -1}, "0 or more")],
)
def test_bad_options_are_refused(torch, options, message):
    with pytest.raises(ValueError, match=message):
        evolved(rule("(t - 1) * g"))([torch.zeros(1)], **options)


@pytest.mark.parametrize("rules", [{"dw": "gx"}, {"a": "g", "b": "w"}])
def test_only_a_single_rule_of_g_w_and_t_is_an_optimiser(rules):
    language = Language({name: tuple(map(Input, inputs)) for name, inputs in rules.items()})
    with pytest.raises(InputError, match="among g, w and t"):
        torch_module((1.0,) * len(rules), language)
