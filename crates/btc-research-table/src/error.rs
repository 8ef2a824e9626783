use std::fmt::Display;
use std::path::{Path, PathBuf};

/// Why a file could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system refused to open or write the file.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's error.
        cause: std::io::Error,
    },

    /// The file as a whole is not what was needed.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong, and the remedy when known.
        cause: String,
    },

    /// One line is wrong.
    #[error("{}, line {line}: {cause}", path.display())]
    Line {
        /// The file.
        path: PathBuf,
        /// The line, counted from 1.
        line: u64,
        /// What is wrong, and the remedy when known.
        cause: String,
    },

    /// A sweep failed, or its shards do not fit together.
    #[error(transparent)]
    Sweep(#[from] btc_research_run::Error),
}

impl Error {
    /// An [`Error::Io`].
    pub fn io(path: &Path, cause: std::io::Error) -> Self {
        Self::Io { path: path.into(), cause }
    }

    /// An [`Error::File`].
    pub fn file(path: &Path, cause: impl Display) -> Self {
        Self::File { path: path.into(), cause: cause.to_string() }
    }

    /// An [`Error::Line`].
    pub fn line(path: &Path, line: u64, cause: impl Display) -> Self {
        Self::Line { path: path.into(), line, cause: cause.to_string() }
    }
}

/// A user's text for a message: quoted, escaped and short.
pub(crate) fn quoted(text: &str) -> String {
    let shown = &text[..text.floor_char_boundary(60)];
    format!("{shown:?}{}", if shown.len() < text.len() { "…" } else { "" })
}
