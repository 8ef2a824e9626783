//! Recover a peer graph from the times at which nodes announce transactions.
