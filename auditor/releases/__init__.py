"""Evidence that another release made."""
