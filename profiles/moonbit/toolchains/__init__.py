"""The two ways to build and test a module: the embedded compiler, and the user's own `moon`."""
