//! The pipeline without its checks. Built with and without `NO_PIPELINE` in the environment, it
//! shows how much flash the operators add.
#![no_std]
#![no_main]

#[path = "../src/pipeline.rs"]
mod pipeline;

use semihosting::process::exit;
use {cortex_m as _, defmt_semihosting as _};

#[cortex_m_rt::entry]
fn main() -> ! {
    if option_env!("NO_PIPELINE").is_none() {
        core::hint::black_box(&pipeline::run());
    }
    exit(0)
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    exit(1)
}
