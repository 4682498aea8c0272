"""The machine's registers that hold the perceptron's inputs."""

from gp_modulation.perceptron.language import PERCEPTRON

_REGISTER = {atom.name: register for register, atom in enumerate(PERCEPTRON.registers)}

H, SIGMA_B, SIGMA_J = _REGISTER["h"], _REGISTER["sigma_B"], _REGISTER["sigma_J"]
H2, H3, RHO, AGE_OVER_N = _REGISTER["h2"], _REGISTER["h3"], _REGISTER["rho"], _REGISTER["t"]
JJ, JS, SS = _REGISTER["J·J"], _REGISTER["J·S"], _REGISTER["S·S"]
INPUTS = len(_REGISTER)
