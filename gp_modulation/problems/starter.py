"""`gpmod new`: a commented problem for a user to start from."""

from pathlib import Path

from gp_modulation.common.errors import InputError, suggestion
from gp_modulation.problems.source import built_in_problems

_TEMPLATE = Path(__file__).with_name("starter.py.txt")


def write_starter(path: Path, like: str | None) -> None:
    """Write a new file, which is a copy of a built-in problem if `like` names one."""
    if path.suffix != ".py":
        raise InputError(f"a problem's file must end in .py, as in {path.stem or 'mine'}.py")
    built_in, template = built_in_problems(), _TEMPLATE.read_text("utf-8")
    if like is not None:
        if like.strip().lower() not in built_in:
            raise InputError(
                f"no built-in problem is called '{like}': {suggestion(like, built_in)}"
            )
        guide = template[: template.index("\nimport ") + 1]
        template = guide + built_in[like.strip().lower()].read_text("utf-8")
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(template)
    except FileExistsError:
        raise InputError(f"{path} exists already, and is left as it is") from None
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
