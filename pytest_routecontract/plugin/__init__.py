"""The glue to pytest: a worker collects and asks, the controller scores and reports."""
