//! Hands each plan to the file that launches it.

use super::segments::Source;
use super::{Buffer, Launcher, Result, fill};
use clops_core::plan::*;
use clops_core::{Reduction, TensorInfo};

impl Copier for Launcher<'_> {
    fn copy(&mut self, plan: &Copy) -> Result {
        self.copy_to(Buffer::Output(0), plan)
    }

    fn fill(&mut self, plan: &Fill) -> Result {
        self.fill_in(Buffer::Output(0), fill::fill_params(plan))
    }
}

impl Executor for Launcher<'_> {
    fn skips_rows(&self) -> bool {
        true
    }

    fn pad(&mut self, plan: &Border) -> Result {
        self.pad_border(plan)
    }

    fn join(&mut self, plan: &Join) -> Result {
        self.join_inputs(plan)
    }

    fn pass(&mut self, plan: &Pass) -> Result {
        self.follow(plan)
    }

    fn round(&mut self, plan: &Map, rounding: Rounding) -> Result {
        self.round_map(plan, rounding)
    }

    fn scatter(&mut self, plan: &Indexed, how: Reduction, to_zero: Option<&TensorInfo>) -> Result {
        let fill = to_zero.and_then(|output| fill::fill_params(&Fill::zeros(output)));
        self.scatter_in_batches(plan, how, Buffer::Input(plan.values), fill)?;
        self.report_skipped(plan)
    }

    fn scatter_constant(&mut self, plan: &Indexed, _: [u8; 8]) -> Result {
        self.scatter_in_batches(plan, Reduction::Update, Buffer::Tables, None)
    }

    fn check_scales(&mut self, input: usize, scales: &TensorInfo) -> Result {
        self.report_scales(input, scales)
    }

    fn convert(&mut self, plan: &Map, conversion: Conversion) -> Result {
        self.convert_map(plan, conversion)
    }

    fn sample(&mut self, plan: &Sample) -> Result {
        self.sample_into(plan, Buffer::Output(0))
    }

    fn encode(&mut self, plan: &Encoding) -> Result {
        self.encode_pictures(plan)
    }

    fn fit(&mut self, plan: &Fitting) -> Result {
        self.fit_matrices(plan)
    }

    fn product(&mut self, plan: &Product) -> Result {
        self.multiply(plan)
    }

    fn resize(&mut self, plan: &Resizing) -> Result {
        self.resize_tensor(plan)
    }

    fn masks(&mut self, plan: &Masking) -> Result {
        self.mark_masks(plan)
    }

    fn draw(&mut self, plan: &Drawing) -> Result {
        self.draw_on_frame(plan)
    }

    fn fold(&mut self, plan: &Segments, fold: Fold) -> Result {
        self.fold_segments(plan, fold)
    }

    fn mean(&mut self, plan: &Indexed, includes_self: bool) -> Result {
        self.average(plan, includes_self)?;
        self.report_skipped(plan)
    }

    fn gather(&mut self, plan: &Lookup) -> Result {
        self.counted = Some(plan.visits);
        self.gather_slices(plan, Buffer::Input(plan.tuples.indices))
    }

    fn fetch(&mut self, plan: &Copy, host: &mut [u8]) -> Result {
        if host.is_empty() {
            return Ok(());
        }
        self.copy_to(Buffer::Scratch, plan)?;
        self.queue.read_scratch(host)
    }

    fn to_frame(&mut self, plan: &Coordinates) -> Result {
        self.move_to_frame(plan)
    }

    fn top_k(&mut self, plan: &Ranking) -> Result {
        let index_size = Some(plan.index_type.size());
        self.rank(&Source::of(&plan.segments), (plan.order, 0), plan.k, index_size).map(drop)
    }

    fn compact(&mut self, plan: &Compaction) -> Result {
        self.ignore_unused(Buffer::Input(plan.mask.input))?;
        self.list_and_gather(plan)
    }

    fn suppress(&mut self, plan: &Suppression) -> Result {
        self.suppress_boxes(plan)
    }

    fn screen(&mut self, parts: &mut dyn Iterator<Item = Screening>) -> Result {
        self.screen_parts(parts)
    }

    fn pick(&mut self, parts: &mut dyn Iterator<Item = Picking>) -> Result {
        self.pick_parts(parts)
    }

    fn detect(&mut self, plan: &Detection) -> Result {
        self.detect_boxes(plan)
    }
}
