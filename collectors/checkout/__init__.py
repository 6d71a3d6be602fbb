"""The folders in which commands run, and what the commands change there."""
