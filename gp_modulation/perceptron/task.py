"""What the students face: the `[task]` table of a configuration."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from gp_modulation.common.errors import InputError
from gp_modulation.language.atoms import Definition
from gp_modulation.language.program import Program, atoms_in
from gp_modulation.perceptron.language import COMMITTEE_FIELDS
from gp_modulation.scoring.task import MAX_EXAMPLES, MAX_REPLICAS, Objective, TaskSettings

SHORTEST, LONGEST = 1e-15, 1e15
"""A student whose length leaves this range is dead: it guesses from then on."""


class Task(TaskSettings):
    """The teacher, the examples and the length of a life."""

    dimension: int = Field(11, ge=3, le=10**5, description="N, the number of inputs.")
    examples: int = Field(100, ge=1, le=MAX_EXAMPLES, description="P, the examples in a life. †")
    replicas: int = Field(
        64, ge=1, le=MAX_REPLICAS, description="Independent lives that a cost is averaged over. †"
    )
    objective: Objective = Field(
        "integrated",
        description="A life's cost: the sum of age × error, the mean error, or the last error.",
    )
    inputs: Literal["sphere", "normal"] = Field(
        "sphere", description="Examples are uniform on the sphere of radius √N, or standard normal."
    )
    start_length: float = Field(
        0.01, ge=1e-12, le=1e12, description="The length of the student's weights J at the start. †"
    )
    label_noise: float = Field(0.0, ge=0, lt=0.5, description="κ, the chance of a flipped label.")
    field_correlation: float = Field(
        1.0,
        gt=0,
        le=1,
        description="ω, the correlation of the teacher's field with the noisy copy that labels.",
    )
    drift: float = Field(
        0.0,
        ge=0,
        description="D, how fast the teacher B turns: at each example, by B·B′ = 1 − D/N.",
    )
    switch_at: tuple[Annotated[int, Field(ge=1)], ...] = Field(
        (), max_length=1000, description="Ages at which a new random teacher takes over."
    )
    network: Literal["perceptron", "committee"] = Field(
        "perceptron", description="One perceptron, or a committee of three that vote."
    )

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.drift > self.dimension:
            raise ValueError("drift must not exceed the dimension, which is a right angle a step")
        if any(age > self.examples for age in self.switch_at):
            raise ValueError(f"switch_at names an age past the life of {self.examples} examples")
        if self.units > 1 and (self.dimension % 3 or self.dimension < 9):
            raise ValueError("a committee's dimension must be a multiple of 3, and at least 9")
        if self.units > 1 and (self.teacher_moves or self.field_correlation < 1):
            raise ValueError("a committee takes label_noise, but no other noise, drift or switch")
        return self

    @property
    def units(self) -> int:
        return 3 if self.network == "committee" else 1

    @property
    def unit_dimension(self) -> int:
        return self.dimension // self.units

    @property
    def teacher_moves(self) -> bool:
        return bool(self.drift or self.switch_at)

    def admit(self, program: Program) -> Program:
        """The program, if it reads only what this task offers."""
        if self.units == 1:
            atoms = atoms_in(program)
            atoms = atoms.union(*(atom.inputs for atom in atoms if isinstance(atom, Definition)))
            for field in COMMITTEE_FIELDS:
                if field in atoms:
                    raise InputError(f'{field!r} exists only where task.network is "committee"')
        return program
