"""Reading transcripts and subtitles, down to what is said."""
