"""Foreign words: how they are said in their own language, and how a newsreader adapts that."""
