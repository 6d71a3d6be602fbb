"""Reviewed profiles: a fixed procedure over declared helpers, goals and controls."""
