"""`proofmark init`: finds out what a profile must leave out, so that the unmutated module builds and passes."""
