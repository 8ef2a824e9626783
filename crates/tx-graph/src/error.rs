use std::fmt::Display;
use std::path::{Path, PathBuf};

/// Why a source, a network or a core could not be had.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A block or undo file is damaged, or a block is missing.
    #[error("{}, offset {offset}: {cause}", path.display())]
    Block {
        /// The file.
        path: PathBuf,
        /// Where the record starts, in bytes.
        offset: u64,
        /// What is wrong with it.
        cause: String,
    },
    /// A parameter is out of range.
    #[error("{0}")]
    Parameter(String),
    /// The data cannot answer what was asked of it.
    #[error("{0}")]
    Data(String),
    /// The text is not a Bitcoin address.
    #[error("{0:?} is not a Bitcoin address")]
    NotAnAddress(String),
    /// No user passed a core's thresholds; the text says which one emptied it.
    #[error("the core is empty: {0}")]
    EmptyCore(String),
    /// A file could not be read or written; the error names it, and the line where there is one.
    #[error(transparent)]
    File(#[from] btc_research_table::Error),
    /// The run was cancelled or would not fit in memory.
    #[error(transparent)]
    Run(#[from] btc_research_run::Error),
    /// An error from a source of your own.
    #[error(transparent)]
    Other(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl Fn(std::io::Error) -> Self + '_ {
        move |cause| btc_research_table::Error::io(path, cause).into()
    }

    pub(crate) fn file(path: &Path, cause: impl Display) -> Self {
        btc_research_table::Error::file(path, cause).into()
    }

    pub(crate) fn line(path: &Path, line: u64, cause: impl Display) -> Self {
        btc_research_table::Error::line(path, line, cause).into()
    }
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
