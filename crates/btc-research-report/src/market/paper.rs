//! What Kondor et al. print for their two cores.

use tx_graph::CoreRule;

pub(super) struct PaperCore {
    pub name: &'static str,
    pub key: &'static str,
    pub rule: fn() -> CoreRule,
    pub users: u64,
    pub edges: u64,
    pub addresses: u64,
    pub transaction_share: f64,
    pub weight_exponent: f64,
    /// Distinct edges among the top 20 of the first ten base networks.
    pub distinct_top_edges: Option<f64>,
    /// Table I, as component, Pearson and Spearman: the first five, then the five best.
    pub table_one: [[(usize, f64, f64); 5]; 2],
}

/// The exponent of the spectrum in Figure 1.
pub(super) const DECAY: f64 = 1.37;

pub(super) const LONG_TERM: PaperCore = PaperCore {
    name: "long-term",
    key: "long_term",
    rule: CoreRule::long_term,
    users: 1639,
    edges: 4333,
    addresses: 1_894_906,
    transaction_share: 0.173,
    weight_exponent: 1.8,
    distinct_top_edges: Some(46.0),
    table_one: [
        [
            (1, 0.8528, 0.8654),
            (2, -0.0335, 0.4367),
            (3, -0.3782, 0.4407),
            (4, -0.074, 0.5913),
            (5, -0.0148, -0.2991),
        ],
        [
            (1, 0.8528, 0.8654),
            (3, -0.3782, 0.4407),
            (21, 0.1898, 0.0466),
            (4, -0.074, 0.5913),
            (19, 0.0589, 0.0423),
        ],
    ],
};

pub(super) const MOST_ACTIVE: PaperCore = PaperCore {
    name: "most-active",
    key: "most_active",
    rule: CoreRule::most_active,
    users: 1288,
    edges: 7255,
    addresses: 3_326_526,
    transaction_share: 0.462,
    weight_exponent: 1.9,
    distinct_top_edges: None,
    table_one: [
        [
            (1, 0.3689, 0.9231),
            (2, 0.1233, 0.4435),
            (3, 0.0779, -0.0268),
            (4, 0.0972, 0.3568),
            (5, -0.1313, -0.3066),
        ],
        [
            (10, -0.5395, 0.0075),
            (7, 0.3928, 0.3633),
            (1, 0.3689, 0.9231),
            (11, 0.3276, -0.0578),
            (8, -0.2632, -0.3631),
        ],
    ],
};
