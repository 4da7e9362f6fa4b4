//! From a name and settings to an operator, for Python and the command.
#![allow(missing_docs)]

mod given;
mod names;
mod operators;
mod options;
mod scatter;
mod spelled;

pub use given::{Given, Literal, Setting, next};
pub use names::Named;
pub use operators::{ALL, Entry, Parameter, make, masks};
pub use scatter::{Combination, ScatterForm, Start};
pub use spelled::{Misspelled, Spelled, parse};
