"""Rules as trees: atoms, text in and out, algebra, the compiler and the machine that runs its code.

Nothing here knows a learner. A learner describes itself with a `Language`.
"""
