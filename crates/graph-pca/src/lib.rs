//! Principal components of a series of weighted graphs, related to an outside series.
