"""Lists of seeds, as people type them."""

import re

from gp_modulation.common.errors import InputError

MAX_SEEDS = 100_000


def parse_seeds(text: str) -> list[int]:
    """Seeds from 1-15 or 1,2,10-12."""
    seeds: dict[int, None] = {}
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,18})\s*(?:[-–]\s*(\d{1,18})\s*)?", part)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not span:
            raise InputError(f"'{part}' is not a seed or a range such as 1-15")
        if len(seeds) + len(span) > MAX_SEEDS:
            raise InputError(f"more than the limit of {MAX_SEEDS:,} seeds")
        seeds |= dict.fromkeys(span)
    return list(seeds)
