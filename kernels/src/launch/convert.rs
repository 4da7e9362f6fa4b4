//! Cast, quantise and dequantise.

use super::lanes::share;
use super::lines::{Lines, alignment, share_out};
use super::stages::is_wide_cast;
use super::{Buffer, Call, Launcher, Queue};
use crate::params::{self, Type};
use crate::program::CONVERT;
use bytemuck::bytes_of;
use clops_core::DType;
use clops_core::plan::{Conversion, Map};

impl From<DType> for Type {
    fn from(dtype: DType) -> Self {
        // The order of the enum in cl/types.cl.
        let kind = match dtype {
            DType::Bool => 0,
            DType::BF16 => 4,
            _ if dtype.is_float() => 3,
            _ => 1 + u32::from(dtype.is_signed()),
        };
        Self { kind, size: dtype.size() as u32 }
    }
}

/// What the kernels look up: for quantising, the least input that gives each result, as bits that
/// sort as the numbers do; for dequantising, each result. A cast looks up nothing.
pub(super) fn table(plan: &Map, conversion: Conversion) -> [u32; 256] {
    let steps_at = |sortable: u32| {
        let (bits, mut stored) = (sortable ^ if sortable >> 31 == 0 { !0 } else { 1 << 31 }, [0]);
        conversion.apply(DType::F32, &bits.to_ne_bytes(), plan.to, &mut stored);
        usize::from(stored[0] ^ if plan.to.is_signed() { 128 } else { 0 })
    };
    core::array::from_fn(|entry| match conversion {
        Conversion::Cast => 0,
        Conversion::Quantize(_) => {
            let (mut low, mut high) =
                (!f32::NEG_INFINITY.to_bits(), f32::INFINITY.to_bits() | 1 << 31);
            while low < high {
                let middle = low.midpoint(high);
                (low, high) =
                    if steps_at(middle) < entry { (middle + 1, high) } else { (low, middle) };
            }
            low
        }
        Conversion::Dequantize(_) => {
            let mut real = [0; 4];
            conversion.apply(plan.from, &[entry as u8], DType::F32, &mut real);
            u32::from_ne_bytes(real)
        }
    })
}

fn describe(plan: &Map, conversion: Conversion, fours: usize) -> params::Conversion {
    let lowest = if plan.to.is_signed() { -128 } else { 0 };
    let (mode, factor, zero_point) = match conversion {
        Conversion::Cast => (0, 1.0, 0),
        Conversion::Quantize(quant) => (1, 1.0 / quant.scale(), quant.zero_point() - lowest),
        Conversion::Dequantize(quant) => (2, quant.scale(), quant.zero_point()),
    };
    let by_table = u32::from(!(1e-30..1e30).contains(&factor));
    params::Conversion {
        from: plan.from.into(),
        to: plan.to.into(),
        mode,
        factor,
        zero_point: zero_point as f32,
        by_table,
        fours: fours as u32,
    }
}

impl<Q: Queue> Launcher<Q> {
    pub(super) fn convert_map(
        &mut self,
        plan: &Map,
        conversion: Conversion,
    ) -> Result<(), Q::Error> {
        if plan.nest.is_empty() {
            return Ok(());
        }
        let (lines, [from, to]) = (Lines::of(&plan.nest, 0), [plan.from, plan.to].map(DType::size));
        let (elements, is_wide) = (plan.nest.row / to, is_wide_cast(plan.from, plan.to));
        let src_starts = lines.axes.iter().map(|axis| axis.src[0] as usize).chain([lines.src[0]]);
        let lines_up = lines.dst_alignment() >= 4 * to && alignment(src_starts) >= 4 * from;
        let fours = if lines_up && !is_wide && elements > 16 { elements / 4 } else { 0 };

        let buffers = [Buffer::Output, Buffer::Input(0), Buffer::Tables];
        let conversion = describe(plan, conversion, fours);
        let mut launch = |kernel, places: &[u8], items: u32, steps| {
            let params = [places, bytes_of(&conversion)];
            self.launch(&Call::new(&CONVERT, kernel, &buffers, &params), items as usize, steps)
        };
        let mut rest = plan.space();
        if fours > 0 {
            let nest = lines.nest(share_out(fours, 4));
            launch("convert_fours", bytes_of(&nest), nest.items, 8)?;
            if 4 * fours == elements {
                return Ok(());
            }
            rest.narrow(0, 4 * fours..elements);
            rest.simplify();
        }
        let pass = share(&rest, 1, !is_wide);
        let (kernel, steps) = if is_wide { ("cast_wide", 8) } else { ("convert_lanes", 16) };
        launch(kernel, bytes_of(&pass), pass.items, steps)
    }
}
