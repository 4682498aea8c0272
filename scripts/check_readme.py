"""Runs the README's first command at its full size, and checks the output that it quotes."""

import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def main() -> None:
    readme = (ROOT / "README.md").read_text("utf-8")
    command = re.findall(r"^    (scripts/gpmod .*)", readme, re.MULTILINE)[0]
    quoted = re.findall(r"```text\n(.*?)```", readme, re.DOTALL)[0]
    script, *arguments = shlex.split(command, comments=True)
    with tempfile.TemporaryDirectory() as folder:
        words = [str(ROOT / script), *arguments]
        printed = subprocess.check_output(words, cwd=folder, encoding="utf-8")
    if printed.split() != quoted.split():
        sys.exit(f"The README's first command now prints:\n\n{printed}")
    print("The README's first command prints what the README says.")


if __name__ == "__main__":
    main()
