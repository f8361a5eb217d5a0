"""One module for each topic. `harness` holds what they share; `peers` what they are set against."""
