use btc_research_run::stream;
use graph_pca::{Error, Series, Snapshots};
use ndarray::Array2;
use rand::RngExt;
use rand_distr::StandardNormal;

pub const DAY: i64 = 86_400;

/// Row t is day t, and column j the edge from "hub" to j.
pub fn snapshots(weights: &Array2<f64>) -> Snapshots {
    let edge = |((row, column), &weight)| {
        (DAY * row as i64, "hub".to_owned(), format!("{column:05}"), weight)
    };
    Snapshots::daily(weights.indexed_iter().map(edge)).unwrap()
}

pub fn prices(logs: &[f64]) -> Series {
    Series::prices(logs.iter().zip(0..).map(|(log, day)| (DAY * day, log.exp()))).unwrap()
}

pub fn noise(seed: u64, len: usize) -> Vec<f64> {
    stream(seed, 0).sample_iter(StandardNormal).take(len).collect()
}

pub fn walk(steps: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let add = |level: &mut f64, step| {
        *level += step;
        Some(*level)
    };
    steps.into_iter().scan(0.0, add).collect()
}

#[track_caller]
pub fn assert_fails<T>(result: Result<T, Error>, words: &[&str]) {
    let message = result.err().expect("an error").to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} not in: {message}");
}

#[track_caller]
pub fn assert_close<'a>(
    found: impl IntoIterator<Item = &'a f64>,
    expected: impl IntoIterator<Item = &'a f64>,
    tolerance: f64,
) {
    let (found, expected) = (Vec::from_iter(found), Vec::from_iter(expected));
    assert_eq!(found.len(), expected.len());
    for (at, (found, expected)) in found.into_iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= tolerance, "{found} is not {expected}, at {at}");
    }
}
