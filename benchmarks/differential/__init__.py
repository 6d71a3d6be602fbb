"""Holds the solver's model, the WhyML lowering and the default mode to the real compiler, on generated programs."""
