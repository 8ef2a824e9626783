//! The true threshold of each built-in rule, side by side.
//!
//! ```
//! use selfish_mining::{Progress, survey};
//!
//! let survey = survey::best_responses(&[0.25], &Progress::none())?;
//! let threshold = |label| survey.rows.iter().find(|row| row.label == label).map(|row| row.threshold);
//! assert_eq!(threshold("Nik, K 3"), Some(0.0));
//! # Ok::<(), selfish_mining::Error>(())
//! ```

use btc_research_run::{Columns, Progress, Tabular, map_indexed};
use serde::Serialize;

use crate::solve::model::{FixedNik, InTimeWeights, LongestChain};
use crate::{Error, Solver};

type Build = fn(u32) -> Result<Solver, Error>;

const MODELS: [(&str, u32, Build); 10] = [
    ("first seen, γ 0", 80, |t| Solver::new(LongestChain::first_seen(0.0)?, t)),
    ("first seen, γ 0.5", 80, |t| Solver::new(LongestChain::first_seen(0.5)?, t)),
    ("tie-breaking", 80, |t| Solver::new(LongestChain::tie_breaking(), t)),
    ("Publish or Perish, k 3", 48, |t| Solver::new(InTimeWeights::publish_or_perish(3)?, t)),
    ("Nik, K 1", 48, |t| Solver::new(FixedNik::new(1)?, t)),
    ("Nik, K 3", 48, |t| Solver::new(FixedNik::new(3)?, t)),
    ("Nik, K 3, forged timestamps", 48, |t| Solver::new(FixedNik::new(3)?.forged(), t)),
    ("Nik, K 3, attacker never behind", 150, |t| Solver::new(FixedNik::new(3)?.never_behind(), t)),
    ("Nik with a window, forged timestamps", 48, |t| {
        Solver::new(FixedNik::fresh_within_instant(3)?.forged(), t)
    }),
    ("Nik repaired, K 3", 48, |t| Solver::new(FixedNik::repaired(3)?, t)),
];

/// Best responses to each rule. Its table has `rule`, `threshold` and `truncation`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Survey {
    /// The hash shares solved for.
    pub alphas: Vec<f64>,
    /// One for each rule and kind of attacker.
    pub rows: Vec<Row>,
}

/// One rule of a [`Survey`]. Its figures are solved, so they have no sampling error.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// Such as `tie-breaking` or `Nik, K 3`.
    pub label: &'static str,
    /// The longest branch considered.
    pub truncation: u32,
    /// See [`Solver::threshold`].
    pub threshold: f64,
    /// The best response's revenue at each α.
    pub revenues: Vec<f64>,
}

/// Solves every built-in model for its threshold, and for its revenue at each of `alphas`.
///
/// # Errors
/// If an α is not below 0.5, or `progress` cancels.
pub fn best_responses(alphas: &[f64], progress: &Progress) -> Result<Survey, Error> {
    let rows = map_indexed("solving best responses", MODELS.len(), progress, |model| {
        let ((label, truncation, build), quiet) = (MODELS[model], Progress::none());
        let solver = build(truncation)?;
        let revenues = alphas.iter().map(|&alpha| Ok(solver.best_response(alpha, &quiet)?.revenue));
        let revenues = revenues.collect::<Result<_, Error>>()?;
        Ok(Row { label, truncation, threshold: solver.threshold(&quiet)?, revenues })
    })?;
    Ok(Survey { alphas: alphas.to_vec(), rows: rows.into_iter().collect::<Result<_, Error>>()? })
}

impl Survey {
    /// A row for each rule and α: `rule`, `alpha` and `revenue`.
    pub fn curves(&self) -> Columns {
        Columns::new()
            .texts("rule", self.rows.iter().flat_map(|row| self.alphas.iter().map(|_| row.label)))
            .numbers("alpha", self.rows.iter().flat_map(|_| self.alphas.iter().copied()))
            .numbers("revenue", self.rows.iter().flat_map(|row| row.revenues.iter().copied()))
    }
}

impl Tabular for Survey {
    fn columns(&self) -> Columns {
        Columns::new()
            .texts("rule", self.rows.iter().map(|row| row.label))
            .numbers("threshold", self.rows.iter().map(|row| row.threshold))
            .integers("truncation", self.rows.iter().map(|row| row.truncation))
    }
}
