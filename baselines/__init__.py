"""A release to a recogniser and its score."""
