"""The ways a command can end other than well, each with its exit status."""

from collections.abc import Iterable
from difflib import get_close_matches


class Failure(Exception):
    """Something went wrong that the message explains in full."""

    status = 1


class InputError(Failure, ValueError):
    """A rule, setting, file or argument is not valid."""

    status = 2


class Stopped(Failure):
    """A signal or the time limit ended the work early."""

    status = 75


def suggestion(word: str, known: Iterable[str]) -> str:
    """A clause for an error message: the nearest known word, or else all of them."""
    spellings = {name.lower(): name for name in known}
    nearest = get_close_matches(word[:100].lower(), spellings, n=1)
    if nearest:
        return f"did you mean '{spellings[nearest[0]]}'?"
    return f"choose from {', '.join(spellings.values())}"
