"""What users write: suites, cases and seeds, and the files that they come in."""
