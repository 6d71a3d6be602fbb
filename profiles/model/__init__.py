"""The vocabulary that the plans, the collectors and the auditor share. It imports none of them."""
