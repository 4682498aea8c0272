import pytest

from gp_modulation.tables import labelled, layout, views


@pytest.fixture
def warnings(monkeypatch):
    said = []
    for module in (labelled, layout, views):
        monkeypatch.setattr(module, "warn_once", lambda _, message: said.append(message))
    return said
