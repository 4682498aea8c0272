"""The commands and their flags. Command NAME is carried out by `cli.NAME.command`."""

import argparse
import re
from pathlib import Path
from typing import Any, NoReturn

from gp_modulation.errors import InputError
from gp_modulation.runs.launcher import MAX_THREADS

EVOLVING = ("run", "resume", "study")
FORMATS = ("lisp", "infix", "tree")

_RULE = "a run directory, a named rule (hebb, perceptron, adatron, variational), LISP or infix"
_CONFIG = "a TOML file, or a built-in name such as paper, archive or backprop"
_MAX_SEEDS = 100_000
_MAX_SECONDS = 366 * 86400


class _Parser(argparse.ArgumentParser):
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
    """Seeds from 1-15 or 1,2,10-12."""
    seeds: dict[int, None] = {}
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,18})\s*(?:[-–]\s*(\d{1,18})\s*)?", part)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not span:
            raise argparse.ArgumentTypeError(f"'{part}' is not a seed or a range such as 1-15")
        if len(seeds) + len(span) > _MAX_SEEDS:
            raise argparse.ArgumentTypeError(f"more than the limit of {_MAX_SEEDS:,} seeds")
        seeds |= dict.fromkeys(span)
    return list(seeds)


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
    "--config": {"help": f"take the task from {_CONFIG}"},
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
_EVOLVE = ("--set", *_COMPUTE, "--time-limit")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="gpmod", description="Evolve learning rules.", allow_abbrev=False)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, summary: str, *flags: str) -> Any:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.set_defaults(set=[], seed=None, threads=None, device="cpu", time_limit=None)
        for flag in flags:
            sub.add_argument(flag, **_FLAGS[flag])
        return sub.add_argument

    add = command("run", "evolve, and print the best", "--seed", "--resume", *_EVOLVE)
    add("config", metavar="CONFIG", help=_CONFIG)
    add("--out", type=Path, metavar="DIR", help="default: a new folder under runs/")

    add = command("resume", "continue or extend a run or a study", *_EVOLVE)
    add("directory", type=Path, metavar="DIR")

    add = command("study", "run many seeds, over a grid of settings", "--resume", *_EVOLVE)
    add("config", metavar="CONFIG", help=_CONFIG)
    add("--seeds", type=seed_list, required=True, help="such as 1-15 or 1,4,9")
    add("--out", type=Path, required=True, metavar="DIR")
    add("--vary", action="append", default=[], metavar="KEY=A,B", help="may be repeated")

    add = command("status", "say how far a run or a study is", "--json")
    add("directory", type=Path, metavar="DIR")

    add = command("show", "print a rule, or what a run evolved", "--set", "--seed", *_COMPUTE)
    add("rule", metavar="DIR|RULE", help=_RULE)
    add("--generation", type=int, metavar="G", help="the best of generation G, counted from 0")
    add("--format", choices=FORMATS, type=str.lower, help="print this form alone")

    flags = ("--file", "--config", "--set", "--seed", "--json", *_COMPUTE)
    add = command("evaluate", "score rules by simulation", *flags)
    add("rules", nargs="*", metavar="RULE", help=_RULE)
    add("--reference", action="store_true", help="use the slow float64 simulator")

    command("doctor", "check the installation, on every rank", *_COMPUTE)
    return parser


def parse_arguments(words: list[str]) -> argparse.Namespace:
    # A rule may begin with a minus sign. A space before it tells argparse that it is no flag.
    words = [f" {word}" if re.match(r"-(?!-|h$).", word) else word for word in words]
    parser = build_parser()
    arguments, left = parser.parse_known_args(words or ["--help"])
    if hasattr(arguments, "rules") and not any(word.startswith("--") for word in left):
        arguments.rules += left  # rules that stand after a flag
    elif left:
        parser.error(f"unrecognized arguments: {' '.join(left)}")
    return arguments
