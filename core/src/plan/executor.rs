use super::*;
use crate::error::Result;
use crate::{Reduction, TensorInfo};

/// Carries out plans in order, on the inputs and the outputs of one run. A plan may be empty.
pub trait Executor: Copier {
    /// Whether a lookup is faster than a few simple stages, even where neighbours have different tables.
    fn prefers_tables(&self) -> bool {
        true
    }

    /// Whether a pass over joined tensors is faster as a simpler pass for each of them.
    fn prefers_pieces(&self) -> bool {
        false
    }

    /// Whether it knows no counts, and has only passes and folds skip the rows that are not in use.
    fn skips_rows(&self) -> bool {
        false
    }

    fn round(&mut self, plan: &Map, rounding: Rounding) -> Result;
    fn convert(&mut self, plan: &Map, conversion: Conversion) -> Result;
    fn pass(&mut self, plan: &Pass) -> Result;
    fn gather(&mut self, plan: &Lookup) -> Result;
    fn sample(&mut self, plan: &Sample) -> Result;
    fn encode(&mut self, plan: &Encoding) -> Result;
    fn fit(&mut self, plan: &Fitting) -> Result;
    fn to_frame(&mut self, plan: &Coordinates) -> Result;
    fn product(&mut self, plan: &Product) -> Result;
    fn resize(&mut self, plan: &Resizing) -> Result;
    fn masks(&mut self, plan: &Masking) -> Result;
    fn draw(&mut self, plan: &Drawing) -> Result;
    fn top_k(&mut self, plan: &Ranking) -> Result;
    fn compact(&mut self, plan: &Compaction) -> Result;
    fn suppress(&mut self, plan: &Suppression) -> Result;
    fn detect(&mut self, plan: &Detection) -> Result;
    fn screen(&mut self, parts: &mut dyn Iterator<Item = Screening>) -> Result;
    /// The parts have one list, and rows of one stride.
    fn pick(&mut self, parts: &mut dyn Iterator<Item = Picking>) -> Result;
    /// Each segment has at least one element.
    fn fold(&mut self, plan: &Segments, fold: Fold) -> Result;
    /// `includes_self` says whether the value that updates land on counts too.
    fn mean(&mut self, plan: &Indexed, includes_self: bool) -> Result;
    /// It first sets any output `to_zero` to real zero, which a device may do in the same launch.
    fn scatter(&mut self, plan: &Indexed, how: Reduction, to_zero: Option<&TensorInfo>) -> Result;

    /// Sets each slice to one element, repeated in `pattern`, in place of updates whose strides are all 0.
    /// It counts no tuple.
    fn scatter_constant(&mut self, plan: &Indexed, pattern: [u8; 8]) -> Result;

    /// Fails, now or at a device's next wait, unless each f32 of input `input` is finite and positive.
    fn check_scales(&mut self, input: usize, scales: &TensorInfo) -> Result;

    /// Fails before a strict plan writes anything, if the executor can see its indices.
    fn check_indices(&mut self, _: &Indexed) -> Result {
        Ok(())
    }

    /// An executor may write the border as it goes, and so cross the output only once.
    fn pad(&mut self, plan: &Border) -> Result {
        plan.in_pieces(self)
    }

    /// An executor may write more inputs at once than one copy holds.
    #[inline(always)]
    fn join(&mut self, plan: &Join) -> Result {
        plan.in_pieces(self)
    }

    /// Copies at most [`FETCH_LIMIT`] bytes to `host` instead of the output, and waits for them.
    fn fetch(&mut self, plan: &Copy, host: &mut [u8]) -> Result;
}

pub const FETCH_LIMIT: usize = 128;
