//! Fast simulation of Bitcoin transaction relay, with monitors.
