"""Finds the tools of a MoonBit campaign, and holds those that ship with Proofmark."""
