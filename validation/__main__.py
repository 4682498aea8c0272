"""Check the claims of the papers and of the docs. Exits with 1 if one does not hold."""

import argparse
import os
import pkgutil
import sys
import traceback
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path

import validation
from gp_modulation.common.errors import suggestion
from validation import Claim


def topics() -> list[str]:
    names = (module.name for module in pkgutil.iter_modules(validation.__path__))
    return sorted(name for name in names if not name.startswith("_"))


def _claims(topic: str, work: Path) -> Iterator[Claim]:
    """A topic that breaks off fails, and the others still run."""
    try:
        yield from import_module(f"validation.{topic}").claims(work)
    except Exception as error:
        traceback.print_exc()
        yield "the checks run to their end", "no error", type(error).__name__, False


def _print_row(verdict: str, claim: str, expected: str, ours: str) -> None:
    print(f"{verdict:5}  {claim:58}  {expected:26}  {ours}", flush=True)


def main(argv: Sequence[str] | None = None) -> int:
    known = topics()
    parser = argparse.ArgumentParser(prog="scripts/validate", description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"default: {', '.join(known)}")
    parser.add_argument(
        "--work",
        type=Path,
        default=Path("runs/validation"),
        metavar="DIR",
        help="where studies are kept, to resume; default: %(default)s in the checkout",
    )
    arguments = parser.parse_args(argv)
    for topic in arguments.topics:
        if topic not in known:
            parser.error(f"unknown topic '{topic}': {suggestion(topic, known)}")
    try:
        arguments.work.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"cannot create {arguments.work}: {error.strerror}")

    verdicts = []
    for topic in arguments.topics or known:
        _print_row("", topic.upper(), "expected", "ours")
        for claim, expected, ours, holds in _claims(topic, arguments.work):
            _print_row("holds" if holds else "FAILS", claim, expected, ours)
            verdicts.append(bool(holds))
        print()
    print(f"{sum(verdicts)} of {len(verdicts)} claims hold")
    return int(not all(verdicts))


if __name__ == "__main__":
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.exit(main())
