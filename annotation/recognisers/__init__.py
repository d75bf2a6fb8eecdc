"""Large pretrained recognisers, which give a second opinion on a transcript."""
