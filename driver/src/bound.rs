use crate::error::Result;
use crate::ffi::{self, Argument};
use clops_kernels::launch::{ARGUMENT_BYTES, Call};
use std::sync::atomic::{AtomicU64, Ordering};

/// A buffer with a number that no other ever has. OpenCL reuses the handles of released ones.
#[derive(Debug)]
pub(crate) struct Buffer {
    pub memory: ffi::Memory,
    serial: u64,
}

impl From<ffi::Memory> for Buffer {
    fn from(memory: ffi::Memory) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self { memory, serial: NEXT.fetch_add(1, Ordering::Relaxed) }
    }
}

/// A kernel that remembers its arguments. A pipeline mostly repeats them from frame to frame, and
/// setting them again is a good part of a small launch.
#[derive(Debug)]
pub(crate) struct BoundKernel {
    pub kernel: ffi::Kernel,
    /// The arguments' bytes, end to end. Each has the same length in every launch.
    known: [u8; ARGUMENT_BYTES],
    is_known: bool,
}

impl BoundKernel {
    pub fn new(kernel: ffi::Kernel) -> Self {
        Self { kernel, known: [0; ARGUMENT_BYTES], is_known: false }
    }

    /// Sets the buffers, then the values, then any local memory.
    pub fn bind<'a>(
        &mut self,
        buffers: impl Iterator<Item = Result<&'a Buffer>>,
        call: &Call,
        local_bytes: usize,
    ) -> Result {
        let was_known = std::mem::take(&mut self.is_known);
        let (mut rest, mut index) = (&mut self.known[..], 0);
        let mut set = |bytes: &[u8], argument| {
            let known = rest.split_off_mut(..bytes.len());
            if !was_known || known.as_deref() != Some(bytes) {
                known.into_iter().for_each(|known| known.copy_from_slice(bytes));
                self.kernel.set(index, argument)?;
            }
            index += 1;
            Result::<()>::Ok(())
        };
        for buffer in buffers {
            buffer.and_then(|buffer| {
                set(&buffer.serial.to_ne_bytes(), Argument::Buffer(&buffer.memory))
            })?;
        }
        call.params().try_for_each(|bytes| set(bytes, Argument::Value(bytes)))?;
        if local_bytes > 0 {
            set(&local_bytes.to_ne_bytes(), Argument::Local(local_bytes))?;
        }
        self.is_known = true;
        Ok(())
    }
}
