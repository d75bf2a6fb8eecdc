"""Describing segments by their noise events, sound quality and speakers."""
