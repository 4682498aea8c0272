"""Long checks outside CI. Each public module is a topic, and has `claims(work)`.

`claims` yields the claim, the expected value, ours, and whether it holds. `work` is a folder
for studies, which resume when the check is run again.
"""

Claim = tuple[str, str, str, bool]
