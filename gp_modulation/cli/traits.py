"""`gpmod traits`."""

from argparse import Namespace
from dataclasses import asdict

from gp_modulation import jobs
from gp_modulation.analysis.lesions import THRESHOLD, TRAITS, Lesions, lesion
from gp_modulation.cli import common
from gp_modulation.errors import InputError
from gp_modulation.numerics.streams import derive_key
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.runs.team import Team
from gp_modulation.text import shortened

_AT_ONCE = 32


def command(arguments: Namespace, team: Team) -> None:
    subjects = common.subjects(arguments)
    groups = jobs.group_by_task(subjects, arguments.config, common.changes(arguments))
    if arguments.plot:
        from gp_modulation.analysis.transfer import recovery
        from gp_modulation.report.curves import save_picture
        from gp_modulation.report.rule import recovery_plate

        if len(subjects) > 1:
            raise InputError("--plot draws one rule")
        common.check_plot(arguments, 1, team)
        task, seed, _ = groups[0]
        recovered = recovery(subjects[0].program, task, derive_key(seed, "recovery"), team)
        team.lead(lambda: save_picture(arguments.plot, recovery_plate(recovered)))
    found: dict[int, Lesions] = {}
    for task, seed, places in groups:
        evaluator, key = Evaluator(task, team), derive_key(seed, "traits")
        for batch in (places[i : i + _AT_ONCE] for i in range(0, len(places), _AT_ONCE)):
            programs = [subjects[place].program for place in batch]
            found |= zip(batch, lesion(programs, evaluator, key), strict=True)
    rows = [
        {"rule": subject.label, **{t: found[place].uses(t) for t in TRAITS}, **asdict(found[place])}
        for place, subject in enumerate(subjects)
    ]
    if arguments.json:
        common.print_json(rows)
        return
    common.print_table(
        ["rule", *TRAITS, "best fixed |J|"],
        (
            [shortened(row["rule"])]
            + [f"{'yes' if row[t] else 'no'} ({row[f'{t}_ratio'] - 1:+.1%})" for t in TRAITS]
            + [f"{row['best_length']:.3g}" if row["best_length"] else "-"]
            for row in rows
        ),
    )
    print(f"\nIn brackets, how cost changes without the trait; over {THRESHOLD:+.0%} is a yes.")
