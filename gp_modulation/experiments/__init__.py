"""One folder for each kind of experiment, and what starts any of them. See `kind.py`."""
