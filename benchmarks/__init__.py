"""Each public module is a topic, whose `figures()` yields the work, its target and the measure."""

Figure = tuple[str, str, str]
