/// Why an analysis gave no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter is out of range.
    #[error("{0}")]
    Parameter(String),
    /// The data cannot answer what was asked of it.
    #[error("{0}")]
    Data(String),
    /// The network and the outside series share too few periods; the text gives both ranges.
    #[error("{0}")]
    NoOverlap(String),
    /// Your function that gives a fold's snapshots failed.
    #[error("with the days before {cutoff}: {cause}")]
    Fold {
        /// The first day that the fold may not see.
        cutoff: jiff::civil::Date,
        /// What went wrong.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
    /// A file could not be read; the error names it, and the line where there is one.
    #[error(transparent)]
    File(#[from] btc_research_table::Error),
    /// A matrix kernel gave up.
    #[error(transparent)]
    Matrix(#[from] btc_research_linalg::Error),
    /// The run was cancelled or would not fit in memory.
    #[error(transparent)]
    Run(#[from] btc_research_run::Error),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Checks that a count is within `range`.
pub(crate) fn check_count(
    name: &str,
    count: usize,
    range: std::ops::RangeInclusive<usize>,
) -> Result<()> {
    if range.contains(&count) {
        return Ok(());
    }
    let (least, most) = range.into_inner();
    let bounds =
        if most == usize::MAX { format!("at least {least}") } else { format!("{least} to {most}") };
    Err(Error::Parameter(format!("{name} must be {bounds}, got {count}")))
}
