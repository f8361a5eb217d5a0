"""Each module here adds a command under `driftward backtest`."""

FIRST_UNTUNED_SEED = 1000
