"""What a user runs: the commands, and the functions behind them."""
