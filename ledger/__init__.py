"""Signed, hash-chained events and their blobs. Knows nothing of campaigns."""
