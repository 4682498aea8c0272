"""What every experiment shares: settings, parallel work, the loop and the run directory."""
