"""The commands and their flags. Command NAME is carried out by `cli.NAME.command`."""

import argparse
import re
from pathlib import Path
from typing import Any, NoReturn

from gp_modulation.common.errors import InputError
from gp_modulation.common.seeds import parse_seeds
from gp_modulation.parallel.launcher import MAX_THREADS
from gp_modulation.report import FIGURE_FORMS, PROGRAM_FORMS

EVOLVING = ("run", "resume", "study")

_RULE = (
    "a run directory, a named rule (hebb, perceptron, adatron, variational, bound), LISP or infix"
)
_CONFIG = "a TOML file, a problem's FILE.py, or a built-in name such as paper, archive or oja"
_MAX_SECONDS = 366 * 86400


class _Parser(argparse.ArgumentParser):
    """Raises its errors, so that they are reported like any other bad input."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}\n(see {self.prog} --help)")


def duration(text: str) -> float:
    """Seconds from 90, 90s, 15m, 1h30m, MM:SS, HH:MM:SS or D-HH:MM:SS."""
    number, typed = r"(\d+(?:\.\d+)?)", text.lower().replace(" ", "")
    match = re.fullmatch(r"(?:(?:(\d+)-)?(\d+):)?(\d+):(\d+)", typed) or re.fullmatch(
        f"(?:{number}d)?(?:{number}h)?(?:{number}m(?:in)?)?(?:{number}s?)?", typed
    )
    parts = match.groups("0") if match else ()
    seconds = sum(float(n) * unit for n, unit in zip(parts, (86400, 3600, 60, 1), strict=False))
    if not 0 < seconds <= _MAX_SECONDS:
        raise argparse.ArgumentTypeError(f"'{text}' is not a time such as 90s, 2h or 02:00:00")
    return seconds


def seed_list(text: str) -> list[int]:
    try:
        return parse_seeds(text)
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def time_list(text: str) -> list[float]:
    try:
        return [float(part) for part in text.replace(",", " ").split()]
    except ValueError:
        raise argparse.ArgumentTypeError(f"'{text.strip()}' is not a list such as 1,2,5") from None


def share(text: str) -> float:
    """A fraction from 0.002 or 0.2%."""
    value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if not 0 <= value < 1:
        raise argparse.ArgumentTypeError(f"must be from 0 to under 100%, not {text.strip()}")
    return value


def thread_count(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= MAX_THREADS):
        raise argparse.ArgumentTypeError(f"must be between 1 and {MAX_THREADS}, not {text.strip()}")
    return int(text)


_FLAGS: dict[str, dict[str, Any]] = {
    "--set": {
        "action": "append",
        "metavar": "KEY=VALUE",
        "help": "change a setting, as in task.dimension=21; may be repeated",
    },
    "--seed": {"type": int, "metavar": "N", "help": "the seed of all random numbers"},
    "--resume": {"action": "store_true", "help": "start, or continue what DIR holds"},
    "--json": {"action": "store_true", "help": "print JSON alone"},
    "--file": {"type": Path, "help": "a file with a rule on each line"},
    "--plot": {"type": Path, "metavar": "FILE", "help": "draw the curves, as .svg, .png or .pdf"},
    "--config": {"metavar": "CONFIG|DIR", "help": f"take the task from a run, {_CONFIG}"},
    "--best": {"action": "store_true", "help": "a run's best rule, and not its recommended one"},
    "--recommended": {"action": "store_true", "help": "insist on a run's recommended rule"},
    "--shortest": {"action": "store_true", "help": "a run's smallest rule that beats its rivals"},
    "--vary": {"action": "append", "default": [], "metavar": "KEY=A,B", "help": "may be repeated"},
    "--threads": {
        "type": thread_count,
        "metavar": "N",
        "help": "default: all cores, or one a rank under MPI",
    },
    "--device": {"choices": ("cpu", "cuda"), "type": str.lower, "help": "default: cpu"},
    "--time-limit": {
        "type": duration,
        "metavar": "TIME",
        "help": "save and stop with status 75 after 90s, 2h, 02:00:00…",
    },
}
_COMPUTE = ("--threads", "--device")
_CHOOSE = ("--best", "--recommended", "--shortest")
_JUDGE = ("--config", "--set", "--seed", *_COMPUTE)
_EVOLVE = ("--set", *_COMPUTE, "--time-limit")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="gpmod", description="Evolve learning rules.", allow_abbrev=False)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, summary: str, *flags: str) -> Any:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.set_defaults(set=[], seed=None, threads=None, device="cpu", time_limit=None)
        sub.set_defaults(file=None, generation=None)
        for flag in flags:
            sub.add_argument(flag, **_FLAGS[flag])
        return sub.add_argument

    add = command("new", "write a commented problem, to turn into a learner of your own")
    add("file", type=Path, metavar="FILE.py")
    add("--like", metavar="NAME", help="start from a built-in problem, such as oja")

    add = command("run", "evolve, and print the best", "--seed", "--resume", *_EVOLVE)
    add("config", metavar="CONFIG", help=_CONFIG)
    add("--out", type=Path, metavar="DIR", help="default: a new folder under runs/")

    add = command("resume", "continue or extend a run or a study", *_EVOLVE)
    add("directory", type=Path, metavar="DIR")

    add = command("study", "run many seeds, over a grid of settings", "--resume", *_EVOLVE)
    add("config", metavar="CONFIG", help=_CONFIG)
    add("--seeds", type=seed_list, required=True, help="such as 1-15 or 1,4,9")
    add("--out", type=Path, required=True, metavar="DIR")
    add("--vary", **_FLAGS["--vary"])

    add = command("status", "say how far a run or a study is", "--json")
    add("directory", type=Path, metavar="DIR")

    add = command("show", "print a rule, or what a run evolved", *_CHOOSE, *_JUDGE)
    add("rules", nargs=1, metavar="DIR|RULE", help=_RULE)
    add("--generation", type=int, metavar="G", help="the best of generation G, counted from 0")
    add("--format", choices=PROGRAM_FORMS, type=str.lower, help="print this form alone")
    add("--simplify", action="store_true", help="shrink the rule by algebra, pruning and rounding")
    add("--tolerance", type=share, metavar="X", help="of cost, for --simplify; default: 0.2%%")
    add("--ancestry", action="store_true", help="show the ancestors at which the rule improved")
    add("--subjects", action="store_true", help="of a run on recordings: a row for each, as CSV")

    flags = ("--file", *_CHOOSE, "--json", *_JUDGE)
    add = command("evaluate", "score rules by simulation", "--plot", "--vary", *flags)
    add("rules", nargs="*", metavar="RULE", help=f"{_RULE}; a study; bayes-scalar or bayes-full")
    add("--reference", action="store_true", help="use the slow float64 simulator")
    add("--transfer", action="store_true", help="also at other dimensions, lives and noise")

    add = command("tune", "find better numbers for rules", *flags)
    add("rules", nargs="*", metavar="RULE", help=f"{_RULE}; default: the known programs")

    add = command("traits", "hide inputs from rules, to test what they rely on", *flags)
    add("rules", nargs="*", metavar="RULE", help=_RULE)
    add("--plot", type=Path, metavar="FILE", help="draw one rule's recovery, or its lesions")

    flags = ("--file", *_CHOOSE, "--config", "--set", "--json", "--plot", *_COMPUTE)
    add = command("theory", "solve the large-N equations for rules", *flags)
    add("rules", nargs="*", metavar="RULE", help=f"{_RULE}; or optimal, bayes or gibbs")
    add("--t", type=time_list, metavar="T,T", help="examples per input; default: 1,2,5,10,20,100")
    add("--sights", action="store_true", help="the paper's eq. 9: the best rule for each sight")

    add = command("report", "write the HTML page and figures of a run or a study", *_COMPUTE)
    add("directory", type=Path, metavar="DIR")
    add("--figures", choices=FIGURE_FORMS, default="svg", help="the form of the files in figures/")
    add("--names", action="store_true", help="on recordings, show the names of the subjects")

    command("doctor", "check the installation, on every rank", *_COMPUTE)
    return parser


def parse_arguments(words: list[str]) -> argparse.Namespace:
    # A rule may begin with a minus sign. A space before it tells argparse that it is no flag.
    words = [f" {word}" if re.match(r"-(?!-|h$).", word) else word for word in words]
    parser = build_parser()
    arguments, left = parser.parse_known_args(words or ["--help"])
    takes_rules = arguments.command in ("evaluate", "tune", "traits", "theory")
    if takes_rules and not any(word.startswith("--") for word in left):
        arguments.rules += left  # rules that stand after a flag
    elif left:
        parser.error(f"unrecognized arguments: {' '.join(left)}")
    return arguments
