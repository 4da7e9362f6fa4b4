//! What every vector loop is built from: loads, stores, prefetches and the order of its visits.

pub(crate) mod ahead;
#[cfg_attr(target_arch = "aarch64", path = "neon.rs")]
#[cfg_attr(target_arch = "x86_64", path = "avx2.rs")]
pub(crate) mod arch;
pub(crate) mod firmware;
pub(crate) mod line;
pub(crate) mod loads;
pub(crate) mod mapper;
pub(crate) mod next_block;
pub(crate) mod order;
pub(crate) mod output;
pub(crate) mod vector;
