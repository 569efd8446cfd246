//! Lampion.
