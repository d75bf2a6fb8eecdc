"""Audio to phone scores: decoding, features, speech detection, networks and their training."""
