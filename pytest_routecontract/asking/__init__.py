"""Calling a router: arguments, async, timing and episodes."""
