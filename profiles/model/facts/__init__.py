"""What a plan can conclude, by subject. A signed fact is a claim."""
