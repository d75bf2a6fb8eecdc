"""Lexicons: reading, building, writing and checking them."""
