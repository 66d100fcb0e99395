"""Git alone. It gives the baselines and suites of an earlier commit, and judges nothing."""
