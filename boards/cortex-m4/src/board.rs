//! What every program for this board needs.

use semihosting::process::exit;
use {cortex_m as _, defmt_semihosting as _};

/// How much of the stack has lost the paint that `cortex-m-rt` gave it at reset.
pub fn peak_stack() -> usize {
    unsafe extern "C" {
        static _stack_end: u32;
        static _stack_start: u32;
    }
    let (bottom, top) = ((&raw const _stack_end).addr(), (&raw const _stack_start).addr());
    // SAFETY: the linker script puts aligned, painted RAM between these two symbols.
    let is_used = |&at: &usize| unsafe { (at as *const u32).read_volatile() } != 0xcccc_cccc;
    top - (bottom..top).step_by(4).find(is_used).unwrap_or(top)
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    defmt::error!("panicked");
    exit(1)
}

#[cortex_m_rt::exception]
unsafe fn HardFault(_: &cortex_m_rt::ExceptionFrame) -> ! {
    defmt::panic!("hard fault")
}
