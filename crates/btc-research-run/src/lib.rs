//! Seeds, replicates, estimates, progress and sweeps for btc-research.
