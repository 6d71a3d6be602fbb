"""Evidence as released versions wrote it."""
