from gp_modulation.cli import terminal
from gp_modulation.report.contents import Table
from gp_modulation.report.tables import measure_cells


def test_a_narrow_screen_folds_a_long_rule_but_never_a_number(monkeypatch, capsys):
    monkeypatch.setattr(terminal, "_is_on_screen", lambda: True)
    monkeypatch.setenv("COLUMNS", "30")
    numbers = ["0.01315", "+11.44%", "590.7", "0.03001"]
    terminal.print_table(Table("", ["rule", *"abcd"], [["h*" * 30 + "h", *numbers]]))
    printed = capsys.readouterr().out
    assert set(numbers) <= set(printed.split())
    assert printed.count("h") == 31 and max(map(len, printed.splitlines())) < 50


def test_a_study_shows_the_cost_and_not_the_fitness():
    assert measure_cells({"cost": 592.04, "fitness": -592.04}) == {"cost": "592.0"}
