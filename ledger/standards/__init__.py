"""Public formats, each in one module that takes plain values and knows nothing of the ledger."""
