//! The matrix kernels of btc-research.
