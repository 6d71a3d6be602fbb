"""What a campaign is, as data and pure functions."""
