"""Text and formulas as HTML. Only this module marks anything as safe to put on a page."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markupsafe import Markup, escape

from gp_modulation.language.equations import REMARK
from gp_modulation.language.mathematics import Formula

_TAGS = {"mrow", "mi", "mn", "mo", "mtext", "mspace", "mfrac", "msqrt", "msub", "msup", "msubsup"}
_ATTRIBUTES = {"mathvariant", "stretchy", "width"}
_LONGEST = 3000
"""Characters of LaTeX. MathML has no line breaks, so a longer formula reads better as text."""


def prose(text: str) -> Markup:
    """With subscripts for symbols such as σ_B, and `code` set apart."""
    marked = re.sub(r"\b([σηe])_([A-Za-z]{1,2})\b", r"\1<sub>\2</sub>", str(escape(text)))
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", marked))


def typeset(formula: Formula) -> Markup:
    """As MathML, with an element for each term of a sum, so that lines can break between them."""
    latex, _, remark = formula.latex.partition(REMARK)
    if len(latex) <= _LONGEST:
        with suppress(RecursionError):  # brackets may nest too deeply for the converter
            (row,) = convert_to_element(latex)
            terms = ("".join(term) for term in _terms(row))
            shown = Markup("<wbr>".join(f'<math displaystyle="true">{t}</math>' for t in terms))
            note = Markup(' <span class="note">{}</span>').format(remark.removesuffix("}"))
            return shown + note if remark else shown
    return Markup('<span class="as-text">{}</span>').format(formula.text)


def _terms(row: Element) -> Iterator[list[str]]:
    term: list[str] = []
    for element, follows_operand in _in_turn(row):
        if follows_operand and _text(element) in ("+", "−"):
            yield term
            term = ["<mrow></mrow>"]  # so that the sign is spaced as one between two terms
        term.append(_written(element, follows_operand))
    yield term


def _in_turn(parent: Element) -> Iterator[tuple[Element, bool]]:
    """Each child, and whether it follows an operand. A minus that does not is a number's sign."""
    follows_operand = False
    for child in parent:
        yield child, follows_operand
        follows_operand = child.tag != "mo" or _text(child) == ")"


def _text(element: Element) -> str:
    return html.unescape(element.text or "")  # the converter gives characters as references


def _written(element: Element, follows_operand: bool) -> str:
    """The converter escapes nothing, so its tags are checked here, and its text is escaped."""
    tag, text = element.tag if element.tag in _TAGS else "mrow", _text(element)
    attributes = {key: value for key, value in element.attrib.items() if key in _ATTRIBUTES}
    if tag == "mo" and text.isalpha():  # a function's name, which needs no space around it
        tag = "mi"
    elif text == "|" or (text == "−" and not follows_operand):
        attributes |= {"lspace": "0.05em", "rspace": "0.05em"}
    listed = "".join(f' {key}="{html.escape(value)}"' for key, value in attributes.items())
    children = "".join(_written(*child) for child in _in_turn(element))
    return f"<{tag}{listed}>{html.escape(text)}{children}</{tag}>"
