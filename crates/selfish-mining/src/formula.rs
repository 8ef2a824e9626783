//! Closed forms, to check simulations against. α is below 0.5 throughout.

/// The revenue of [`Sm1`](crate::strategy::Sm1) under first seen (Eyal and Sirer).
///
/// ```
/// assert!((selfish_mining::formula::sm1_revenue(1.0 / 3.0, 0.0) - 1.0 / 3.0).abs() < 1e-12);
/// ```
pub fn sm1_revenue(alpha: f64, gamma: f64) -> f64 {
    let honest = 1.0 - alpha;
    let won = alpha * honest.powi(2) * (4.0 * alpha + gamma * (1.0 - 2.0 * alpha)) - alpha.powi(3);
    won / (1.0 - alpha * (1.0 + (2.0 - alpha) * alpha))
}

/// The share above which SM1 gains.
pub fn sm1_threshold(gamma: f64) -> f64 {
    (1.0 - gamma) / (3.0 - 2.0 * gamma)
}

/// The revenue of [`Undercut`](crate::strategy::Undercut) under Nik, for any K.
pub fn undercut_revenue(alpha: f64) -> f64 {
    alpha / (1.0 - alpha + alpha * alpha)
}

/// How many difficulty windows SM1 takes to catch up with honest mining, or
/// `None` if it never does. Bitcoin's window is two weeks.
///
/// The first window takes longer by the factor δ of blocks mined to blocks kept,
/// and afterwards the attacker earns R in place of α, so the time is R (δ - 1) / (R - α).
pub fn sm1_break_even_windows(alpha: f64, gamma: f64) -> Option<f64> {
    let (p, q, revenue) = (1.0 - alpha, alpha, sm1_revenue(alpha, gamma));
    let slowdown = (p - q + p * q * (p - q) + p * q) / (p * p * q + p - q);
    (revenue > alpha).then(|| revenue * (slowdown - 1.0) / (revenue - alpha))
}
