"""The auditor's own terms: whom to trust, and what to expect."""
