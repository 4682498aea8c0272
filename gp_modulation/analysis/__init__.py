"""What a rule does and how it arose: simplification, lesions, onsets, statistics over runs."""
