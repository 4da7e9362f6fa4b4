//! Finds what an operator needs on a device, by lowering it without launching anything.
//!
//! The answer holds for every run: it does not depend on strides or offsets, and shorter
//! extents need no more.

use super::copy::table_offset;
use super::mean::Averaging;
use super::scatter::Scatter;
use super::scratch::{Claims, HEADER, Sorting};
use super::{Buffer, Cause, Limits};
use crate::program::{self, CONVERT, COPY, FILL, GATHER, MEAN, Program, SAMPLE, SORT};
use clops_core::plan::{
    Conversion, Copy, Executor, FETCH_LIMIT, Fibers, Fill, Fold, Indexed, Lookup, Map, Pass,
    Rounding, Sample,
};
use clops_core::{DType, Reduction, TensorInfo};

/// A reduction or a function that runs on the CPU alone.
#[derive(Clone, Copy, Debug)]
pub struct NoKernel {
    pub reduction: &'static str,
    pub dtype: DType,
}

/// Meets an operator's needs as they are found. The same one may be named twice.
pub trait Provider {
    type Error: From<clops_core::Error> + From<NoKernel>;

    /// Prepares every kernel of `program`.
    fn program(&mut self, program: &'static Program) -> Result<(), Self::Error>;

    /// The limits that hold for the programs so far.
    fn limits(&self) -> Limits;

    fn scratch(&mut self, bytes: u64);

    /// Puts `bytes` into the buffer of tables.
    fn table(&mut self, offset: usize, bytes: &[u8]);

    fn alarm(&mut self, cause: Cause);
}

/// The executor that only asks.
pub struct Needs<'a, P>(pub &'a mut P);

impl<P: Provider> Needs<'_, P> {
    fn index(&mut self, plan: &Indexed) -> Result<(), P::Error> {
        if plan.is_strict {
            self.0.alarm(Cause::Index);
        }
        self.0.program(&FILL)
    }
}

impl<P: Provider> Executor for Needs<'_, P> {
    type Error = P::Error;

    fn copy(&mut self, plan: &Copy) -> Result<(), P::Error> {
        for source in &plan.sources {
            if let Some(requant) = source.requant {
                self.0.table(0, &core::array::from_fn::<_, 256, _>(|byte| byte as u8));
                self.0.table(table_offset(source), &requant.table());
            }
        }
        self.0.program(&COPY)
    }

    fn fill(&mut self, _: &Fill) -> Result<(), P::Error> {
        self.0.program(&FILL)
    }

    fn round(&mut self, plan: &Map, _: Rounding) -> Result<(), P::Error> {
        self.0.program(program::round(plan.to))
    }

    fn pass(&mut self, plan: &Pass) -> Result<(), P::Error> {
        super::stages::write(&plan.recipe, self.0)?;
        self.0.program(super::pass::program(&plan.recipe))
    }

    fn scatter(&mut self, plan: &Indexed, reduction: Reduction) -> Result<(), P::Error> {
        self.0.program(Scatter::new(plan, reduction, Buffer::Tables)?.program)?;
        self.index(plan)?;
        let count = plan.count().min(self.0.limits().batch(reduction));
        let words = if reduction == Reduction::Update {
            Claims::new(count, usize::MAX).end
        } else {
            self.0.program(&SORT)?;
            Sorting::new(count, &self.0.limits()).end
        };
        self.0.scratch(4 * words as u64);
        Ok(())
    }

    fn scatter_constant(&mut self, plan: &Indexed, pattern: [u8; 8]) -> Result<(), P::Error> {
        self.0.table(0, &pattern);
        self.scatter(plan, Reduction::Update)
    }

    fn check_scales(&mut self, _: usize, _: &TensorInfo) -> Result<(), P::Error> {
        self.0.alarm(Cause::Scale);
        self.0.program(&FILL)
    }

    fn convert(&mut self, plan: &Map, conversion: Conversion) -> Result<(), P::Error> {
        self.0.table(0, bytemuck::bytes_of(&super::convert::table(plan, conversion)));
        self.0.program(&CONVERT)
    }

    fn sample(&mut self, plan: &Sample) -> Result<(), P::Error> {
        super::picture::write_levels(plan, self.0);
        match plan.antialiased() {
            Some(spans) => super::antialias::provide(plan, spans, self.0),
            None => self.0.program(&SAMPLE),
        }
    }

    fn fold(&mut self, plan: &Fibers, fold: Fold) -> Result<(), P::Error> {
        // A run on fibers of no elements is a fill.
        self.0.program(&FILL)?;
        super::fold::provide(plan, fold, self.0)
    }

    fn mean(&mut self, plan: &Indexed, _: bool) -> Result<(), P::Error> {
        if let dtype @ (DType::BF16 | DType::F64) = plan.dtype {
            return Err(NoKernel { reduction: "mean", dtype }.into());
        }
        [&MEAN, &SORT].into_iter().try_for_each(|program| self.0.program(program))?;
        self.index(plan)?;
        // So many tuples are refused for their size, before any sum can overflow a 32-bit host.
        let words = if plan.count() < 1 << 27 {
            Averaging::new(plan, &self.0.limits()).words()
        } else {
            8 * plan.count() as u64
        };
        self.0.scratch(4 * words);
        Ok(())
    }

    fn gather(&mut self, plan: &Lookup) -> Result<(), P::Error> {
        self.0.scratch(4 * HEADER as u64);
        self.0.program(&GATHER)?;
        self.index(&plan.tuples)
    }

    fn fetch(&mut self, plan: &Copy, _: &mut [u8]) -> Result<(), P::Error> {
        self.0.scratch(FETCH_LIMIT as u64);
        self.copy(plan)
    }
}
