"""The default classifier against its rivals, in one pass over real tables.

It needs the `validation` extra, and Debian's r-cran-mlbench.
"""

import logging
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from scipy.stats import gmean

from gp_modulation.sklearn import EvolvedClassifier
from validation import Claim
from validation._rivals import CLASSICS, PEERS, Rival
from validation._studies import study
from validation._tables import real_tables

LENGTHS, ORDERS = (200, 1000), 20
OTHER_SEEDS = (2, 3)
"""Of the search for the default rule, to show how much is luck."""
Stream = tuple[np.ndarray, np.ndarray]


def streams(features: np.ndarray, labels: np.ndarray) -> list[Stream]:
    """The first rows of some random orders. No row comes twice, so a short table ends sooner."""
    orders = [np.random.RandomState(seed).permutation(len(labels)) for seed in range(ORDERS)]
    return [(features[order[: max(LENGTHS)]], labels[order[: max(LENGTHS)]]) for order in orders]


def mistakes(rival: Rival, tables: list[list[Stream]]) -> np.ndarray:
    """With the shape (tables, orders, lengths). A tie counts ½, so none is 0."""

    def count(margins: np.ndarray) -> list[float]:
        losses = np.where(margins > 0, 0, np.where(margins == 0, 0.5, 1))
        return [losses[:length].sum() for length in LENGTHS]

    return np.array([[count(rival(*stream)) for stream in table] for table in tables])


def our_mistakes(
    tables: list[list[Stream]], rule: Path | None = None, standardise: bool = False
) -> np.ndarray:
    """If it standardises, it does not matter that the tables have been standardised already."""

    def count(X: np.ndarray, y: np.ndarray, length: int) -> float:
        model = EvolvedClassifier(rule, standardise=standardise)
        return model.partial_fit(X[:length], y[:length], [-1, 1]).mistakes_[0]

    return np.array(
        [[[count(*s, length) for length in LENGTHS] for s in table] for table in tables]
    )


def _ratio(ours: np.ndarray, theirs: np.ndarray) -> tuple[float, str]:
    """Of the geometric means, and in words, with its standard error over the tables."""
    logs = np.log(ours / theirs).mean(axis=1)
    ratio, error = np.exp(logs.mean()), logs.std(ddof=1) / np.sqrt(len(logs))
    return ratio, f"{ratio - 1:+.1%} ± {error:.1%}, fewer on {(logs < 0).sum()} of {len(logs)}"


def compare(
    names: list[str], ours: np.ndarray, rivals: Mapping[str, Mapping[str, np.ndarray]]
) -> Iterator[Claim]:
    """`rivals` has the mistakes of each kind at each of its settings."""
    for place, length in enumerate(LENGTHS):
        own, best = ours[..., place], {}
        for kind, found in rivals.items():
            setting = min(found, key=lambda setting: gmean(found[setting][..., place], axis=None))
            best[kind] = found[setting][..., place]
            print(f"{length} rows, against {kind} ({setting}): {_ratio(own, best[kind])[1]}")
        every = np.array([m[..., place] for kind in CLASSICS for m in rivals[kind].values()])
        hindsight = every[gmean(every, axis=2).argmin(axis=0), np.arange(len(own))]
        print(f"{length} rows, against each table's own best classic: {_ratio(own, hindsight)[1]}")
        print(" | ".join([f"{'':30}", "ours", *best]))
        for name, *counts in zip(names, own, *best.values(), strict=True):
            print(" | ".join([f"{name:30}", *(f"{gmean(count):.1f}" for count in counts)]))

        for group, words, limit in ((CLASSICS, "tuned classic", 1.02), (PEERS, "peer", 0.92)):
            kind = min(group, key=lambda kind: gmean(best[kind], axis=None))
            ratio, found = _ratio(own, best[kind])
            claim = f"mistakes on {length:,} rows, against the best {words}"
            yield claim, f"at most {limit - 1:+.0%}", f"{found} ({kind})", ratio <= limit


def claims(work: Path) -> Iterator[Claim]:
    logging.getLogger("gp_modulation.common").setLevel(logging.ERROR)
    tables = real_tables(work)
    orders = [streams(*table) for table in tables.values()]
    rivals = {
        kind: {setting: mistakes(rival, orders) for setting, rival in settings.items()}
        for kind, settings in (CLASSICS | PEERS).items()
    }
    ours, raw = our_mistakes(orders), our_mistakes(orders, standardise=True)
    yield from compare(list(tables), ours, rivals)
    for place, length in enumerate(LENGTHS):
        found = _ratio(raw[..., place], ours[..., place])[1]
        print(f"{length} rows as they come, against standardised in advance: {found}")

    for run in study(work / "other-seeds", "classifier-mixture", OTHER_SEEDS):
        ours = our_mistakes(orders, run.path)
        for place, length in enumerate(LENGTHS):
            classics = (m[..., place] for kind in CLASSICS for m in rivals[kind].values())
            found = _ratio(ours[..., place], min(classics, key=lambda m: gmean(m, axis=None)))[1]
            print(f"{run.path.name}, {length} rows, against the best tuned classic: {found}")
