"""Measure speed and memory. Both sides of a ratio are timed in the same run."""

import argparse
import logging
import os
import pkgutil
from importlib import import_module

import benchmarks


def main() -> None:
    from gp_modulation.common.seeds import parse_seeds
    from gp_modulation.parallel.team import Team
    from gp_modulation.runs.provenance import describe_start

    topics = [m.name for m in pkgutil.iter_modules(benchmarks.__path__) if m.name[0] != "_"]
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"default: {', '.join(topics)}")
    of_search = parser.add_argument_group(
        "for the topics search and release", argument_default=argparse.SUPPRESS
    )
    of_search.add_argument("--configurations", nargs="+", metavar="NAME", help="default: all")
    of_search.add_argument("--seeds", type=parse_seeds, help="default: from 201 on")
    options = vars(parser.parse_args())
    chosen = options.pop("topics") or topics
    if options and not set(chosen) <= {"search", "release"}:
        parser.error(f"--{next(iter(options))} is for the topics search and release alone")
    if unknown := set(chosen) - set(topics):
        parser.error(f"unknown topic {unknown.pop()}; choose from {', '.join(topics)}")
    logging.disable(logging.WARNING)  # such as the advice of each pretended rank
    machine = describe_start(Team())
    print("{cpu}, {cores} cores, {vector_bits}-bit vectors".format(**machine))
    print(", ".join(map(" ".join, machine["versions"].items())), end="\n\n")
    print("| Work | Target | Measured |\n|---|---|---|")
    for topic in chosen:
        for figure in import_module(f"benchmarks.{topic}").figures(**options):
            print(f"| {' | '.join(figure)} |", flush=True)


if __name__ == "__main__":
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    main()
