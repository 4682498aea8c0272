"""The ways to make a program smaller in one place."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gp_modulation.language.program import Program, arguments, branch_end, kind


class Cut(NamedTuple):
    """A branch to be replaced by a smaller one."""

    start: int
    end: int
    branch: Program
    """What takes the place of the nodes from start to end."""

    @property
    def saving(self) -> int:
        return self.end - self.start - len(self.branch)


def cuts_of(program: Program, numbers: Iterable[Sequence[float]], deep: bool) -> Iterator[Cut]:
    """Replace each branch by one just below it, or by one of the numbers given for its root.

    If `deep`, the branches two levels below are tried too.
    """
    for start, stand_ins in zip(range(len(program)), numbers, strict=False):
        end = branch_end(program, start)
        near = arguments(program[start:end])
        if deep:
            near += [below for branch in near for below in arguments(branch)]
        for branch in dict.fromkeys([*near, *((number,) for number in stand_ins)]):
            if kind(branch[0]) is kind(program[start]) and len(branch) < end - start:
                yield Cut(start, end, branch)


def apply_cuts(program: Program, *cuts: Cut) -> Program:
    """The cuts must not overlap."""
    for cut in sorted(cuts, key=lambda cut: -cut.start):
        program = program[: cut.start] + cut.branch + program[cut.end :]
    return program
