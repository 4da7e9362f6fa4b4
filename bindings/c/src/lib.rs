//! The functions of `include/clops.h`, whose comments are generated from these.
#![cfg_attr(not(feature = "std"), no_std)]
#![allow(non_camel_case_types, reason = "they are the header's names")]
#![allow(
    unsafe_code,
    unsafe_op_in_unsafe_fn,
    clippy::missing_safety_doc,
    reason = "every function trusts its pointers as the header says, and reaches them through `raw`"
)]

#[rustfmt::skip]
mod choices;
mod failure;
mod last_error;
mod raw;

mod tensor;

mod dlpack;
mod memory;

mod op;

mod operators;

#[cfg(feature = "std")]
mod hosted;

/// No input causes a panic. If a fault in clops does, firmware cannot unwind, and so ends as C would.
#[cfg(all(not(feature = "std"), target_os = "none"))]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        safe fn abort() -> !;
    }
    abort()
}
