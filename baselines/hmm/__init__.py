"""The HMM recogniser, after Marasek (2006)."""
