//! From Bitcoin blocks to users, payments and the active core.
