"""What a fit leaves behind: its predictors, and their file."""
