"""Check the claims of the papers and the docs. Exits with 1 if one fails, unless a known miss."""

import argparse
import os
import pkgutil
import sys
import traceback
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path

import validation
from gp_modulation.common.errors import suggestion


def topics() -> list[str]:
    names = (module.name for module in pkgutil.iter_modules(validation.__path__))
    return sorted(name for name in names if not name.startswith("_"))


def _verdicts(topic: str, work: Path, data: Path | None) -> Iterator[tuple[str, str, str, str]]:
    """A topic that breaks off fails, and the others still run. So does a miss of no claim."""
    try:
        module = import_module(f"validation.{topic}")
        misses = set(getattr(module, "KNOWN_MISSES", ()))
        folders = [work, data] if getattr(module, "NEEDS_DATA", False) else [work]
        if None in folders:
            raise validation.UnavailableError("give the recordings' folder with --data")
        for claim, expected, ours, holds in module.claims(*folders):
            yield (
                "holds" if holds else "known" if claim in misses else "FAILS",
                claim,
                expected,
                ours,
            )
            misses.discard(claim)
        for claim in sorted(misses):
            yield "FAILS", claim, "a claim of this topic", "only in KNOWN_MISSES"
    except validation.UnavailableError as need:
        yield "skip", str(need), "", ""
    except Exception as error:
        traceback.print_exc()
        yield "FAILS", "the checks run to their end", "no error", type(error).__name__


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
    parser.add_argument("--data", type=Path, metavar="DIR", help="the public recordings' folder")
    arguments = parser.parse_args(argv)
    for topic in arguments.topics:
        if topic not in known:
            parser.error(f"unknown topic '{topic}': {suggestion(topic, known)}")
    try:
        arguments.work.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"cannot create {arguments.work}: {error.strerror}")

    counts = Counter[str]()
    for topic in arguments.topics or known:
        _print_row("", topic.upper(), "expected", "ours")
        for verdict, *cells in _verdicts(topic, arguments.work, arguments.data):
            _print_row(verdict, *cells)
            counts[verdict] += 1
        print()
    skipped = counts.pop("skip", 0)
    print(f"{counts['holds']} of {counts.total()} claims hold.", end=" ")
    print(f"Known misses: {counts['known']}. Failures: {counts['FAILS']}. Skips: {skipped}.")
    return int(counts["FAILS"] > 0)


if __name__ == "__main__":
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.exit(main())
