//! Three Bitcoin publications rebuilt as one HTML page.
