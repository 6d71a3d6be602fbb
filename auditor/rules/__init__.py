"""The rules that hold for every kind of profile."""
