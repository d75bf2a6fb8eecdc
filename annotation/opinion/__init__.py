"""The second opinion: a large recogniser's reading of the audio is compared with the transcript, word by word."""
