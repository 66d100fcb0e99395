"""Ready-made routers and phrasers. Nothing else in the package imports them."""
