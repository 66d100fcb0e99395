"""What helps to make a router or a suite better: drafts, explanations, thresholds and variants."""
