"""What the second network on the encoder's features says of each frame: which events sound, and whose voice it is."""

KINDS = ("sta", "int", "fil", "spk", "music", "overlap")  # its first outputs, as log-odds
VOICE_WIDTH = 96  # the rest: their mean over someone's speech points in a direction that is that person's own
