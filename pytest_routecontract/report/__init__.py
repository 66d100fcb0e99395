"""A scorecard as terminal text, JSON, Markdown and HTML."""
