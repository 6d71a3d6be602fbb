"""The checks profile: the verification routine of any project."""
