"""The mutation profile."""
