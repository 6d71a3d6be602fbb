"""For each survivor, a test that kills it or a proof that none can."""
