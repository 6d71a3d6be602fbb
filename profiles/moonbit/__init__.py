"""The MoonBit language: its syntax, manifests and types."""
