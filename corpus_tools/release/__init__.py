"""Releases: choosing and splitting the segments, writing, checking, comparing and restoring."""
