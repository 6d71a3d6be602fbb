"""From the typed form to WhyML. Start from `modules`."""
