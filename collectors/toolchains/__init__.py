"""Finding and identifying the MoonBit toolchains."""
