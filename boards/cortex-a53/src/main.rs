//! clops with NEON on a Cortex-A53, with no operating system. `cargo run` starts QEMU.
#![no_std]
#![no_main]

mod decode;
mod normalise;
// Copy these two files along with the package.
#[path = "../../cortex-m4/src/check.rs"]
mod check;
#[path = "../../cortex-m4/src/pipeline.rs"]
mod pipeline;

use aarch64_rt::{ExceptionHandlers, InitialPagetable, entry, initial_pagetable};
use defmt_semihosting as _;
use semihosting::process::exit;

/// Only building a pipeline needs a heap.
#[global_allocator]
static HEAP: embedded_alloc::LlffHeap = embedded_alloc::LlffHeap::empty();

entry!(main);
fn main(_: u64, _: u64, _: u64, _: u64) -> ! {
    defmt::unwrap!(check::results());
    defmt::unwrap!(check::refusal());
    // SAFETY: this runs once, before anything allocates.
    unsafe {
        embedded_alloc::init!(HEAP, 1 << 20);
    }
    defmt::assert!(normalise::run().is_ok());
    defmt::assert!(decode::run().is_ok());
    exit(0)
}

// With the MMU off, memory is uncached and unaligned accesses fault. This maps the second GiB,
// where the RAM is, to itself.
initial_pagetable!({
    let (valid_block, normal_memory, inner_shareable, accessed) = (1, 1 << 2, 3 << 8, 1 << 10);
    let mut table = [0; 512];
    table[1] = 0x4000_0000 | valid_block | normal_memory | inner_shareable | accessed;
    InitialPagetable(table)
});

/// Every exception panics.
struct Exceptions;
impl ExceptionHandlers for Exceptions {}
aarch64_rt::exception_handlers!(Exceptions);

/// The logger's lock.
struct OneCore;
critical_section::set_impl!(OneCore);

// SAFETY: one core runs, and it never unmasks interrupts.
unsafe impl critical_section::Impl for OneCore {
    unsafe fn acquire() {}
    unsafe fn release((): ()) {}
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    defmt::error!("panicked");
    exit(1)
}
