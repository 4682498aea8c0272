"""Draws docs/alignment.svg, by the two commands that docs/reports.md shows.

Run `.venv/bin/python -m scripts.draw_study [DIR]`. A study that DIR holds is continued.
"""

import shutil
import sys
from pathlib import Path

from gp_modulation.cli.main import main

FIGURE = Path(__file__).parent.parent / "docs/alignment.svg"


def draw(study: str = "runs/alignment") -> None:
    for words in (
        ["study", "alignment", "--seeds", "1-5", "--out", study, "--resume"],
        ["report", study],
    ):
        if status := main(words):
            sys.exit(status)
    shutil.copyfile(Path(study, "figures/curves.svg"), FIGURE)


if __name__ == "__main__":
    draw(*sys.argv[1:])
