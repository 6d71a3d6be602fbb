"""What a mutant may disturb, read from the linked program: top-level state, the program's start, and the host."""
