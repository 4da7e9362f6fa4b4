//! Operators whose type is known only at run time.

use alloc::boxed::Box;
use alloc::sync::Arc;
use clops_core::rule::Erased;
use clops_core::{Operator, Prepare, ToFrame};
#[cfg(feature = "device")]
use clops_driver::{Configured, Device};
use core::any::Any;
use core::fmt::Debug;

/// Any operator. It has the methods of [`Operator`] that describe it, and its reference.
pub type AnyOp = Arc<dyn Op>;

#[expect(missing_docs, reason = "only clops names it")]
pub trait Op: Erased + Any + Debug + Send + Sync {
    fn boxed(&self) -> Box<dyn Op>;

    #[cfg(feature = "device")]
    fn configure(&self, device: &Device) -> Result<Box<Configured<dyn Op>>, clops_driver::Error>;
}

impl dyn Op {
    pub(crate) fn has_crop(&self) -> bool {
        let op: &dyn Any = self;
        op.is::<Prepare>() || op.is::<ToFrame>()
    }
}

impl<T: Operator + Clone + Debug + Send + Sync + 'static> Op for T {
    fn boxed(&self) -> Box<dyn Op> {
        Box::new(self.clone())
    }

    #[cfg(feature = "device")]
    fn configure(&self, device: &Device) -> Result<Box<Configured<dyn Op>>, clops_driver::Error> {
        Ok(Box::new(device.configure(self)?))
    }
}
