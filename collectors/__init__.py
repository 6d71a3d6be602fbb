"""Everything that touches the world. Collectors observe; they decide nothing."""
