"""Tables, figures and pages, from data that they are handed."""

FIGURE_FORMS = ("svg", "pdf", "png")
PROGRAM_FORMS = ("lisp", "infix", "tree", "latex", "python", "torch", "dot", "svg")
