"""Decoding media, spectral features, and choosing the chunks of a recording to work on."""
