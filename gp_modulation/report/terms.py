"""The words that the pages of every evolved program use."""

from gp_modulation.evolution.learner import Learner
from gp_modulation.evolution.selection import KEPT_GAIN
from gp_modulation.evolution.settings import ProgramSettings
from gp_modulation.evolution.stored import StoredRun
from gp_modulation.search.history import restarts_in

_COSTS = {
    "integrated": "the sum of age × {0} over a life, so that late errors weigh most",
    "mean": "the mean {0} over a life",
    "final": "the {0} at the end of a life",
}
_SCHEMES = {
    "paper": (
        "the first paper's genetic programming, in which the better programs of a generation "
        "breed the next by swapping and mutating branches"
    ),
    "archive": (
        "the archive scheme, which keeps the best program of each size, edits them, and restarts "
        "when it stalls"
    ),
}


def good_in_words(learner: Learner) -> str:
    rival = "the best tuned known program" if learner.tunes_known else f"'{learner.baseline}'"
    return f"a gap to {rival} of at most {learner.good_gap:.0%}"


def terms(settings: ProgramSettings) -> dict[str, str]:
    """The learner's, and then those of the search. Only what these settings use is defined."""
    learner = settings.learner
    costs = dict.fromkeys(_COSTS[part.task.objective] for part in settings.parts)
    terms = dict(learner.words.terms)
    terms["cost"] = f"Here {', or '.join(costs)}. Lower is better.".format(learner.words.loss)
    if learner.baseline:
        lives = "trials" if learner.words.sample else "replicas"
        terms["gap"] = (
            f"How much a cost exceeds that of '{learner.baseline}' on the same {lives}. A run is "
            f"good if its best {learner.words.noun} has {good_in_words(learner)}."
        )
    if learner.known and learner.tunes_known:
        terms["tuned"] = "With the numbers that suit this task best, and the same formula."
    terms |= {
        "replica": (
            "A new learner, living one life on new random examples of its own. It has "
            "nothing to do with the replica trick."
        ),
        "held-out": (
            "Measured on replicas that neither the search nor the choice of the winner has seen, "
            "so that luck does not flatter the figure. After ± stands its standard error."
        ),
        "node": "An operator, an input or a number in a formula. The nodes measure its size.",
        "generation": "One round of the search, in which new formulas are bred and scored.",
    }
    if settings.evolution.scheme == "archive":
        terms["front"] = "The programs that no other beats in both size and cost."
        terms["recommended"] = (
            "The smallest program of the front that is nearly as good as the best. If the best "
            f"clearly beats the known programs, it keeps {KEPT_GAIN:.0%} of that gain. Otherwise "
            f"its cost is within {100 * settings.final.within:g}% of the best one's."
        )
        terms["shortest"] = "The smallest program of the front that clearly beats the known ones."
        terms["restart"] = (
            "When the search stalls, it begins again with other programs. It keeps the best so "
            "far, and the winner may come from any start."
        )
    if settings.evolution.islands > 1:
        terms["island"] = (
            "A population that evolves by itself, and now and then takes in the best of the "
            "others. The best of a generation is the best on any island."
        )
    if settings.mixture:
        terms["mixture"] = (
            "Several tasks, called its parts, that one program must serve. Its cost is the "
            "geometric mean of the costs in the parts, unless some of those come near 0 or below."
        )
    if learner.words.sample:
        del terms["replica"]
    return terms | dict(learner.words.terms)


def search_in_words(run: StoredRun) -> str:
    evolution, restarts = run.settings.evolution, len(restarts_in(run.history))
    islands = f", on {evolution.islands} islands" if evolution.islands > 1 else ""
    text = f"The search used {_SCHEMES[evolution.scheme]}. Its seed was {run.settings.seed}"
    text += f"{islands}."
    if restarts:
        text += f" It restarted in {restarts:,} of its {len(run.history):,} generations."
    return text
