"""What others say of a sealed ledger, and what can be shown of it alone. Each is tied to its checkpoint."""
