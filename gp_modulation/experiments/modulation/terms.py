"""The words that pages of the first paper's experiment use."""

from gp_modulation.experiments.modulation.experiment import GOOD_GAP
from gp_modulation.experiments.modulation.settings import ModulationSettings
from gp_modulation.experiments.programs.terms import search_terms
from gp_modulation.perceptron.analysis.lesions import THRESHOLD

SOURCE = (
    "The experiment follows Nestor Caticha and Juan Pablo Neirotti, “The evolution of learning "
    "systems: to Bayes or not to be”. That is “the paper” on this page."
)

_COSTS = {
    "integrated": "the sum of μ·e_g over all ages μ, so that late errors weigh most",
    "mean": "the mean of e_g over a life",
    "final": "e_g at the end of a life",
}


def terms(settings: ModulationSettings) -> dict[str, str]:
    tasks = [part.task for part in settings.parts]
    cost = ", or ".join(dict.fromkeys(_COSTS[task.objective] for task in tasks))
    bound = (
        "The best rule that theory gives for this task. It is exactly optimal only as N grows, so "
        "an evolved rule can beat it a little."
    )
    if any(task.teacher_moves for task in tasks):
        bound += (
            " Where the teacher moves it is called informed, as it is told how close the student "
            "is to the teacher, which no rule can know."
        )
    return {
        "teacher, student": (
            "The teacher is a hidden network that labels random examples of N inputs. The student "
            "sees each labelled example once, and tries to become like the teacher."
        ),
        "rule, F": (
            "The formula that evolves, also called the modulation. It says how strongly the "
            "student learns from each example. Hebb's rule, F = 1, treats all examples alike."
        ),
        "age μ, time t": "μ counts the examples so far, and t = μ/N is the usual α.",
        "e_g": "The generalisation error: the share of new examples that the student gets wrong.",
        "cost": f"Here {cost}. Lower is better. Files hold the fitness, which is minus the cost.",
        "the bound": bound,
        "gap": (
            "How much a cost exceeds that of the bound on the same replicas. A run is good if its "
            f"best rule has a gap of at most {GOOD_GAP:.0%}, and otherwise it has stalled."
        ),
        "surprise": (
            "A rule senses surprise if it treats an example that the student got wrong unlike one "
            "that it got right. σ_B·h is positive for a right answer, and negative for a wrong one."
        ),
        "performance": (
            "A rule senses performance if it changes its ways as the student improves, which it "
            "can tell from the length of J."
        ),
        "lesion": (
            "The test for those two traits. We hide the label σ_B, or the length of J, from the "
            f"rule. It has the trait if its cost then rises by more than {THRESHOLD:.0%}."
        ),
        "onset": "The generation from which at least half of the population has a trait.",
        **search_terms(settings),
    }
