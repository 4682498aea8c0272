"""What the tests of pages share."""

import csv
import html
import os
import re
import shutil
from pathlib import Path

import pytest

LONG_ROOT = "1 / sqrt(" + " + ".join(f"{n} * exp(h / {n + 1})" for n in range(2, 16)) + ")"
CUT_OFF = """[...document.querySelectorAll("html, .typeset, .as-text, .scrolls, .tree")]
  .filter((one) => one.scrollWidth > one.clientWidth + 1).map((one) => one.className)"""


def program(*names):
    """The first of these on the PATH."""
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    lacking = pytest.fail if os.environ.get("GPMOD_SKIP_NOTHING") else pytest.skip
    return lacking(f"{names[0]} is not on the PATH")


def text_of(folder, name):
    """The words of the paragraph or the section that has this id."""
    page = Path(folder, "report.html").read_text()
    inner = re.search(rf'<(\w+) id="{name}".*?>(.*?)</\1>', page, re.DOTALL)[2]
    return " ".join(html.unescape(re.sub(r"<.*?>", "", inner)).split())


def data_of(folder, name):
    with Path(folder, "figures", f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))
