//! The functions that need a heap and an operating system.

mod errors;
mod handle;

mod device;

mod buffer;

mod runner;

mod pipeline;

mod builder;

mod model;

mod decoder;
