"""The default mode: all mutants in one build, switched on one at a time."""
