//! Finds what an operator needs on a device, by lowering it without launching anything.
//!
//! The answer holds for every run: it does not depend on strides or offsets, and shorter
//! extents need no more.

use super::copy::table_offset;
use super::mean::Averaging;
use super::ranks::Ranks;
use super::scatter::Scatter;
use super::scratch::{Claims, HEADER, Sorting};
use super::{Buffer, Cause, Error, Provider, Result, compact, fold, nms, stages};
use crate::program::{self, *};
use clops_core::plan::*;
use clops_core::{DType, Reduction, TensorInfo};

/// The executor that only asks.
pub struct Needs<'a>(pub &'a mut dyn Provider);

impl Needs<'_> {
    fn programs(&mut self, programs: &[&'static Program]) -> Result {
        programs.iter().try_for_each(|program| self.0.program(program))
    }

    fn index(&mut self, plan: &Indexed) -> Result {
        if plan.is_strict {
            self.0.alarm(Cause::Index);
        }
        self.0.program(&FILL)
    }
}

impl Copier for Needs<'_> {
    fn copy(&mut self, plan: &Copy) -> Result {
        for source in &plan.sources {
            if let Some(requant) = source.requant {
                self.0.table(0, &core::array::from_fn::<_, 256, _>(|byte| byte as u8));
                self.0.table(table_offset(source), &requant.table());
            }
        }
        if self.0.limits().fast_local_memory {
            self.0.program(&STAGED)?;
        }
        self.0.program(&COPY)
    }

    fn fill(&mut self, _: &Fill) -> Result {
        self.0.program(&FILL)
    }
}

impl Executor for Needs<'_> {
    fn skips_rows(&self) -> bool {
        true
    }

    fn round(&mut self, plan: &Map, _: Rounding) -> Result {
        self.0.program(program::round(plan.to))
    }

    fn pass(&mut self, plan: &Pass) -> Result {
        let recipe = &plan.recipe;
        stages::write(recipe, self.0)?;
        self.0.pass(super::pass::program(recipe), &stages::Outline(recipe), plan.space.len())
    }

    fn scatter(&mut self, plan: &Indexed, reduction: Reduction, _: Option<&TensorInfo>) -> Result {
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

    fn scatter_constant(&mut self, plan: &Indexed, pattern: [u8; 8]) -> Result {
        self.0.table(0, &pattern);
        self.scatter(plan, Reduction::Update, None)
    }

    fn check_scales(&mut self, _: usize, _: &TensorInfo) -> Result {
        self.0.alarm(Cause::Scale);
        self.0.program(&FILL)
    }

    fn convert(&mut self, plan: &Map, conversion: Conversion) -> Result {
        self.0
            .table(0, bytemuck::bytes_of(&super::convert::table([plan.from, plan.to], conversion)));
        self.0.program(&CONVERT)
    }

    fn sample(&mut self, plan: &Sample) -> Result {
        super::picture::write_levels(plan, self.0);
        match (&plan.crops, plan.antialiased()) {
            (sample::Crops::Warps(_), _) => self.0.program(&WARP),
            (_, Some(spans)) => super::antialias::provide(plan, spans, self.0),
            _ => self.0.program(super::sample::program(plan)),
        }
    }

    fn encode(&mut self, plan: &Encoding) -> Result {
        self.sample(&plan.sample)?;
        super::encode::provide(plan, self.0)
    }

    fn fit(&mut self, _: &Fitting) -> Result {
        self.0.program(&TRANSFORMS)
    }

    fn product(&mut self, _: &Product) -> Result {
        self.0.program(&PRODUCT)
    }

    fn resize(&mut self, _: &Resizing) -> Result {
        self.0.program(&RESIZE)
    }

    fn masks(&mut self, _: &Masking) -> Result {
        self.0.program(&MASKS)
    }

    fn draw(&mut self, plan: &Drawing) -> Result {
        super::draw::provide(plan, self.0)
    }

    fn fold(&mut self, plan: &Segments, fold: Fold) -> Result {
        // A run on segments of no elements is a fill.
        self.0.program(&FILL)?;
        fold::provide(plan, fold, self.0)
    }

    fn mean(&mut self, plan: &Indexed, _: bool) -> Result {
        if let dtype @ (DType::BF16 | DType::F64) = plan.dtype {
            return Err(Error::NoKernel { operation: "mean", dtype });
        }
        self.programs(&[&MEAN, &SORT])?;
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

    fn gather(&mut self, plan: &Lookup) -> Result {
        self.0.scratch(4 * HEADER as u64);
        self.0.program(&GATHER)?;
        self.index(&plan.tuples)
    }

    fn fetch(&mut self, plan: &Copy, _: &mut [u8]) -> Result {
        self.0.scratch(FETCH_LIMIT as u64);
        self.copy(plan)
    }

    fn to_frame(&mut self, _: &Coordinates) -> Result {
        self.0.program(&TO_FRAME)
    }

    fn top_k(&mut self, Ranking { segments, k, .. }: &Ranking) -> Result {
        self.0.program(program::rank(segments.dtype))?;
        let ranks = Ranks::new(segments.dtype, segments.len, *k, &self.0.limits());
        self.0.scratch(if ranks.takes_one_launch() { 0 } else { ranks.bytes(segments.count()) });
        Ok(())
    }

    fn compact(&mut self, plan: &Compaction) -> Result {
        self.0.program(&COMPACT)?;
        if let Kept::Slices(_) = plan.kept {
            self.programs(&[&GATHER, &FILL])?;
        }
        self.0.scratch(4 * compact::Layout::new(plan, &self.0.limits()).end as u64);
        Ok(())
    }

    fn suppress(&mut self, plan: &Suppression) -> Result {
        self.programs(&[&RANK, &NMS, &COMPACT, &FILL])?;
        self.0.scratch(nms::Layout::of_suppression(plan, &self.0.limits()).end);
        Ok(())
    }

    fn screen(&mut self, _: &mut dyn Iterator<Item = Screening>) -> Result {
        self.0.program(&SPARSE)
    }

    fn pick(&mut self, parts: &mut dyn Iterator<Item = Picking>) -> Result {
        super::sparse::provide(parts, self.0)
    }

    fn detect(&mut self, plan: &Detection) -> Result {
        self.programs(&[&FOLD, &RANK, &NMS, &FILL])?;
        self.0.alarm(Cause::Score);
        let layout = nms::Layout::of_detection(plan, &self.0.limits());
        self.0.scratch(layout.end + fold::record_bytes(&plan.scores));
        Ok(())
    }
}
