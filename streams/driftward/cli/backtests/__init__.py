"""Each module here adds a command under `driftward backtest`."""
