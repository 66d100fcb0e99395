"""From observations to a scorecard: metrics, statistics, baselines, the ratchet and gates."""
