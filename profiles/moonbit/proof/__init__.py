"""Contracts, proved on pristine source and on mutants."""
