"""What every other part needs: failures with their exit statuses, and reading users' text."""
