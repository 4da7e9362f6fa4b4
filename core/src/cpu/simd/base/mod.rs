//! What every vector loop is built from: loads, stores, shuffles and the order of its visits.

#[cfg_attr(target_arch = "aarch64", path = "neon.rs")]
#[cfg_attr(target_arch = "x86_64", path = "avx2.rs")]
pub(crate) mod arch;
pub(crate) mod lanes;
pub(crate) mod order;
pub(crate) mod powers;
pub(crate) mod shuffles;
pub(crate) mod vector;
