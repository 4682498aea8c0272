"""`report.html`: one file that needs no network, and beside it each figure with its data."""

import base64
import os
from collections.abc import Callable
from pathlib import Path

import jinja2
import tomli_w

from gp_modulation.report.plates import Contents
from gp_modulation.runs.directory import RunDirectory, holds_run
from gp_modulation.runs.study import holds_study, read_summary
from gp_modulation.runs.team import Team

REPORT, FIGURES = "report.html", "figures"

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"), autoescape=True
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}


def _contents(
    conditions: dict[str, list[RunDirectory]],
    experiment: str,
    is_study: bool,
    team: Team,
    watch: Callable[[int, int, str], None],
) -> Contents:
    if experiment == "backprop":
        from gp_modulation.report import backprop

        plates = (
            backprop.study_plates(conditions) if is_study else backprop.run_plates(*conditions[""])
        )
        return Contents(plates=plates)
    from gp_modulation.report import modulation

    if is_study:
        return modulation.study_contents(conditions, team, watch)
    return modulation.run_contents(conditions[""][0], team)


def write_report(path: Path, team: Team, watch: Callable[[int, int, str], None]) -> Path:
    """Write the page of a run or a study, finished or not, and return its path."""
    if is_study := holds_study(path):
        summary, conditions = read_summary(path), dict[str, list[RunDirectory]]()
        for row in summary["runs"]:
            if row["state"] != "failed" and holds_run(path / row["path"]):
                conditions.setdefault(row["condition"], []).append(RunDirectory(path / row["path"]))
        table = summary["conditions"][0]["settings"]
        finished = sum(run.state() == "finished" for runs in conditions.values() for run in runs)
        state = f"A study with {finished} of {len(summary['runs'])} runs finished."
    else:
        run = RunDirectory(path)
        conditions, table, state = {"": [run]}, run.table(), f"This run is {run.state()}."
    (path / FIGURES).mkdir(exist_ok=True)
    contents = _contents(conditions, table.get("experiment", "modulation"), is_study, team, watch)
    pictures = []
    for plate in contents.plates:
        plate.save(path / FIGURES)
        pictures.append(
            (plate, base64.b64encode((path / FIGURES / f"{plate.name}.svg").read_bytes()))
        )
    page = _TEMPLATES.get_template("report.html").render(
        name=path.resolve().name,
        state=state,
        contents=contents,
        pictures=[(plate, picture.decode()) for plate, picture in pictures],
        settings_title="Settings of the first condition" if len(conditions) > 1 else "Settings",
        settings=tomli_w.dumps(
            {key: v for key, v in table.items() if key != "seed" or not is_study}
        ),
    )
    draft = path / f".{REPORT}.{os.getpid()}"
    draft.write_text(page, "utf-8", "replace")
    return draft.replace(path / REPORT)
