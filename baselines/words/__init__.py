"""Recognisers for a small vocabulary: digits, commands or fixed sentences."""
