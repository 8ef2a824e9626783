//! Each kernel against a closed form or the obvious loops.

mod dense;
