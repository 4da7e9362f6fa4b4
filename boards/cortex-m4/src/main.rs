//! clops on a Cortex-M4, with no operating system and no heap. `cargo run` starts QEMU.
#![no_std]
#![no_main]

mod board;
mod check;
mod pipeline;

use semihosting::process::exit;

#[cortex_m_rt::entry]
fn main() -> ! {
    defmt::unwrap!(check::results());
    defmt::unwrap!(check::refusal());
    defmt::info!("peak stack: {} bytes", board::peak_stack());
    exit(0)
}
