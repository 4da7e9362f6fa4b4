//! Runs one operator on files.

pub mod catalogued;
pub mod detect;
pub mod detect_args;
pub mod job;
pub mod prepare;
pub mod prepare_args;
pub mod scatter;
pub mod split;
