"""Runs a campaign's commands on the workers of a Dask cluster."""
