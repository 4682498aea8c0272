"""Long checks outside CI. Each public module is a topic, and has `claims(work)`.

`claims` yields the claim, the expected value, ours, and whether it holds. `work` is a folder
for studies, which resume when the check is run again. A topic lists in `KNOWN_MISSES` the claims
that do not hold and that docs/results.md reports so. One that sets `NEEDS_DATA` also takes the
folder of `--data`.
"""

Claim = tuple[str, str, str, bool]


class UnavailableError(Exception):
    """The rest of a topic needs what `scripts/validate` does not install. The text says what."""
