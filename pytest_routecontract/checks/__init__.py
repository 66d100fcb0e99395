"""Pure checks: on one answer, on the requests of a run, and on cases against seeds."""
