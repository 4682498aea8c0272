"""`report.html`: one file that needs no network, and beside it each figure with its data."""

import base64
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import jinja2
import tomli_w

from gp_modulation.common.callers import tell_progress
from gp_modulation.common.errors import Failure
from gp_modulation.common.files import write_whole
from gp_modulation.common.text import printable
from gp_modulation.report.contents import Contents, Equations, Link
from gp_modulation.report.figures import ReportFigure
from gp_modulation.report.markup import prose, typeset

REPORT, FIGURES = "report.html", "figures"
_MEDIA = {"svg": "image/svg+xml", "pdf": "application/pdf", "png": "image/png", "csv": "text/csv"}

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.policies["json.dumps_kwargs"] = {
    "separators": (",", ":"),
    "allow_nan": False,
    "ensure_ascii": False,
}
_TEMPLATES.filters |= {
    "prose": prose,
    "typeset": typeset,
    "address": lambda link: quote(f"{link.folder}/{REPORT}", errors="surrogateescape"),
}
_TEMPLATES.tests |= {
    "link": lambda cell: isinstance(cell, Link),
    "equations": lambda cell: isinstance(cell, Equations),
}


def make_figures_folder(path: Path) -> None:
    """Done before any analysis, so that a folder that cannot be written fails at once."""
    try:
        (path / FIGURES).mkdir(exist_ok=True)
    except OSError as error:
        raise Failure(f"cannot create {path / FIGURES}: {error.strerror}") from None


def write_page(
    path: Path,
    state: str,
    contents: Contents,
    settings_title: str,
    settings: Mapping[str, Any],
    form: str = "svg",
    study: Link | str = "",
) -> Path:
    """Write the page, and its figures in this form, into the folder. Gives the page's path."""
    page = _TEMPLATES.get_template("report.html").render(
        name=path.resolve().name,
        state=state,
        study=study,
        contents=contents,
        pictures=[_saved(figure, path / FIGURES, form) for figure in contents.figures],
        form=form,
        settings_title=settings_title,
        settings=tomli_w.dumps(settings),
    )
    write_whole(path / REPORT, printable(page).encode())
    return path / REPORT


class _Picture(NamedTuple):
    """A figure, with addresses that hold their content, so that the page can be sent on alone."""

    figure: ReportFigure
    shown: str
    file: str
    data: str


def _saved(figure: ReportFigure, folder: Path, form: str) -> _Picture:
    """Writes the picture as NAME.FORM, and its data as NAME.csv."""
    tell_progress(f"drawing: {figure.title}")
    files = {form: figure.drawn(form), "csv": figure.data}
    for ending, content in files.items():
        write_whole(folder / f"{figure.name}.{ending}", content)
    if form != "svg":
        files["svg"] = figure.drawn("svg")
    addresses = (
        f"data:{_MEDIA[ending]};base64,{base64.b64encode(files[ending]).decode()}"
        for ending in ("svg", form, "csv")
    )
    return _Picture(figure, *addresses)
