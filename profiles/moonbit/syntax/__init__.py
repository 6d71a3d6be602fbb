"""Reads MoonBit source."""
