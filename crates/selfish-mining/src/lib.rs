//! Selfish mining, its defenses and the best response to each.
