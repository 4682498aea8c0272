"""Scores programs by simulating the students that learn with them."""
