"""The identity of the user's source tree."""
