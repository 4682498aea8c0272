"""Figures, tree drawings and the HTML page."""
