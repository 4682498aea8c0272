from gp_modulation.report import terminal


def test_a_narrow_screen_folds_a_long_rule_but_never_a_number(monkeypatch, capsys):
    monkeypatch.setattr(terminal, "_is_on_screen", lambda: True)
    monkeypatch.setenv("COLUMNS", "30")
    numbers = ["0.01315", "+11.44%", "590.7", "0.03001"]
    terminal.print_table(["rule", *"abcd"], [["h*" * 30 + "h", *numbers]])
    printed = capsys.readouterr().out
    assert set(numbers) <= set(printed.split())
    assert printed.count("h") == 31 and max(map(len, printed.splitlines())) < 50


def test_a_study_shows_a_fitness_as_a_cost():
    shown = terminal.measure_name("fitness"), terminal.measure_cell("fitness", -592.04)
    assert shown == ("cost", "592.0")
