"""Starts programs, holds them to their limits and keeps what they print."""
