"""Audio and text to timed labels."""
