"""The search for programs. It knows a `Language` and a `Scorer`, and nothing of any learner."""
