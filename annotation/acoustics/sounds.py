"""The outputs of the second network on the encoder's features, which tags each frame."""

KINDS = ("sta", "int", "fil", "spk", "music", "overlap")
