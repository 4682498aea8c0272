"""What it means to score programs, and how that work is shared out, whatever the learner."""
