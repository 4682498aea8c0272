"""The limits of learners that keep every example (Opper and Haussler, 1991)."""

import numpy as np
from scipy.integrate import quad_vec
from scipy.special import expit

from gp_modulation.language.operators import mills
from gp_modulation.perceptron.theory.equations import normal
from gp_modulation.perceptron.theory.history import History


def offline_history(name: str) -> History:
    """q/√(1−q) = t·√(2/π)·⟨M(√q x)⟩ gives t from q, the overlap of two consistent students."""
    logit = np.arange(-30, 48, 0.05)
    q, rest = expit(logit), expit(-logit)
    mean, _ = quad_vec(lambda x: normal(x) * mills(np.sqrt(q) * x), -10, 10)
    t = q / np.sqrt(rest) / (np.sqrt(2 / np.pi) * mean)
    if name == "bayes":
        return History(t, np.arctan2(np.sqrt(rest), np.sqrt(q)) / np.pi)
    return History(t, np.arctan2(np.sqrt(rest * (1 + q)), q) / np.pi)
