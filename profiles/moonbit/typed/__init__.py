"""The typed form of MoonBit that proofs and triage reason about. Start from `program.Program`."""
