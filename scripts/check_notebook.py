"""Runs the example notebook under a Jupyter kernel, checks what it shows, and interrupts a cell.

It needs the `notebook` extra. Given a file name, it saves the notebook there with its outputs.
"""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.util import run_sync
from traitlets.config import Config

NOTEBOOK = Path(__file__).parent.parent / "examples/notebook.ipynb"
SHOWN = {
    "gpm.evaluate(": "text/html",
    "gpm.evolve(": "text/html",
    "run.front": "image/png",
    "gpm.simplify(": "text/latex",
    "gpm.study(": "text/html",
    "EvolvedClassifier()": "text/html",
}
"""What the cell with these words must end by showing."""

ENDLESS = 'gpm.evolve(Line, folder / "endless", settings={"evolution.generations": 10**6})'
AFTERWARDS = """
done = len(gpm.open_run(folder / "endless").history)
assert done > 0 and (folder / f"endless/checkpoints/{done:010}.npz").exists()
"""


class InterruptingClient(NotebookClient):
    """Presses the stop button once the endless cell's progress bar has counted a generation."""

    has_interrupted = False

    def process_message(self, message: Any, cell: Any, index: int) -> Any:
        has_counted = "/1,000,000 generations" in message["content"].get("text", "")
        if cell.source == ENDLESS and has_counted and not self.has_interrupted:
            self.has_interrupted = True
            run_sync(self.km.interrupt_kernel)()
        return super().process_message(message, cell, index)


def main() -> None:
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    own = [cell for cell in notebook.cells if cell.cell_type == "code"]
    endless = nbformat.v4.new_code_cell(ENDLESS, metadata={"tags": ["raises-exception"]})
    notebook.cells += [endless, nbformat.v4.new_code_cell(AFTERWARDS)]
    with tempfile.TemporaryDirectory() as scratch:
        client = InterruptingClient(
            config=Config(KernelManager={"transport": "ipc", "ip": f"{scratch}/kernel"}),
            nb=notebook,
            timeout=600,
            resources={"metadata": {"path": scratch}},
        )
        client.execute(env=os.environ | {"TMPDIR": scratch})
    assert endless.outputs[-1].ename == "KeyboardInterrupt", endless.outputs[-1]
    for words, kind in SHOWN.items():
        (cell,) = (cell for cell in own if words in cell.source)
        assert kind in cell.outputs[-1].get("data", {}), f"the cell with {words} shows no {kind}"
    for path in sys.argv[1:]:
        del notebook.cells[-2:]
        nbformat.write(notebook, path)
    print("The notebook works.")


if __name__ == "__main__":
    main()
