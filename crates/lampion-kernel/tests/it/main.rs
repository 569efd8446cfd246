//! Statistical and closed-form tests of the kernel's scalar build. Every random number is seeded.

mod form_factor;
mod ltc;
mod polygon;
mod reservoir;
mod shapes;
mod statistics;
