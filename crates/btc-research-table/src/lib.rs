//! The file readers and writers of btc-research.
