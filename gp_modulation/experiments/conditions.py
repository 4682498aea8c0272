"""The conditions of a study, as its page names them."""


def condition_title(name: str) -> str:
    """A condition's folder name, with spaces at which a line can break."""
    return name.replace(",", ", ").replace("=", " = ") or "all runs"
