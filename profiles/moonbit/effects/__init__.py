"""What a mutant may disturb: who calls whom, shared values, the host, and a program's start."""
