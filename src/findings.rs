//! Failures, grouped by what they share.
