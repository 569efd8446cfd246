//! The manual's pages, whose Rust examples run as doctests.
