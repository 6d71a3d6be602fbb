"""The keys of each kind of profile."""
