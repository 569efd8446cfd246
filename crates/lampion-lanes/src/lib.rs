//! Part of Lampion.
