"""Forced alignment of a transcript to phone posteriors, and the times of its words and phones."""
