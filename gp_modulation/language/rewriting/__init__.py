"""The parts of `readable`, which rewrites a rule as a person would.

A tree is read into a normal form, in which like things are gathered (`terms`, `identities`).
That form can be arranged in several ways (`arrangements`). Each is written out as a tree
(`writer`, `products`), and the one that reads best is kept (`spellings`).
"""
