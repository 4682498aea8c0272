"""`report.html`: one file that needs no network, and beside it each figure with its data."""

import base64
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import tomli_w

from gp_modulation.common.callers import tell_progress
from gp_modulation.common.errors import Failure
from gp_modulation.common.files import write_whole
from gp_modulation.common.text import printable
from gp_modulation.report.contents import Contents

REPORT, FIGURES = "report.html", "figures"

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"), autoescape=True
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}


def make_figures_folder(path: Path) -> None:
    """Done before any analysis, so that a folder that cannot be written fails at once."""
    try:
        (path / FIGURES).mkdir(exist_ok=True)
    except OSError as error:
        raise Failure(f"cannot create {path / FIGURES}: {error.strerror}") from None


def write_page(
    path: Path, state: str, contents: Contents, settings_title: str, settings: Mapping[str, Any]
) -> Path:
    """Write the page and its figures into the folder, and return the page's path."""
    pictures = []
    for figure in contents.figures:
        tell_progress(f"drawing: {figure.title}")
        figure.save(path / FIGURES)
        svg = (path / FIGURES / f"{figure.name}.svg").read_bytes()
        pictures.append((figure, base64.b64encode(svg).decode()))
    page = _TEMPLATES.get_template("report.html").render(
        name=path.resolve().name,
        state=state,
        contents=contents,
        pictures=pictures,
        settings_title=settings_title,
        settings=tomli_w.dumps(settings),
    )
    write_whole(path / REPORT, printable(page).encode())
    return path / REPORT
