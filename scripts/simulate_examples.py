"""Writes the simulated recordings in examples/, in the form in which a lab might keep them."""

from pathlib import Path

import numpy as np
import pandas as pd

from gp_modulation.problems.built_in.choices import simulated_animals

EXAMPLES = Path(__file__).parent.parent / "examples"


def mice() -> pd.DataFrame:
    """One trial in fifty is followed by one in which the mouse does nothing."""
    made = simulated_animals(1, animals=12, sessions=3, trials=150)
    table = pd.DataFrame(
        {
            "Mouse": "M" + made["subject"].astype(str),
            "Day": made["session"],
            "Lever": np.where(made["choice"], "right", "left"),
            "Water": made["reward"].astype("Int64"),
        }
    )
    idle = table[np.random.default_rng(1).random(len(table)) < 0.02]
    table = pd.concat([table, idle.assign(Lever="timeout", Water=pd.NA)]).sort_index(kind="stable")
    table.insert(2, "Trial", table.groupby(["Mouse", "Day"]).cumcount() + 1)
    return table


def estimates() -> pd.DataFrame:
    """The people follow a large error almost fully, and a small one hardly at all."""
    random, rows = np.random.default_rng(1), []
    for person, block in np.ndindex(12, 2):
        guess = place = 0.0
        for trial in range(1, 101):
            place = random.normal(0, 4) if random.random() < 0.1 else place
            outcome = round(place + random.normal(), 1)
            rows.append((person + 1, block + 1, trial, guess, outcome))
            error = outcome - guess
            guess = round(guess + error * abs(error) / (2 + abs(error)) + random.normal(0, 0.3), 1)
    return pd.DataFrame(rows, columns=["person", "block", "trial", "guess", "outcome"])


if __name__ == "__main__":
    mice().to_csv(EXAMPLES / "mice.csv", index=False)
    estimates().to_csv(EXAMPLES / "estimates.csv", index=False)
