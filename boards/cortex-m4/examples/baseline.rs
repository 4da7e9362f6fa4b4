//! The start-up code and the logger without clops: what the firmware's flash is measured against.
#![no_std]
#![no_main]

use semihosting::process::exit;
use {cortex_m as _, defmt_semihosting as _};

#[cortex_m_rt::entry]
fn main() -> ! {
    defmt::info!("no operators");
    exit(0)
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    exit(1)
}
