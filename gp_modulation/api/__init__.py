"""Typed functions that return results. `gp_modulation` exports some, and `cli/` calls them."""
