//! Cast, quantise and dequantise.

use super::lines::{Lines, alignment, share_out};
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

fn describe(plan: &Map, conversion: Conversion, sets: u32) -> params::Conversion {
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
        sets,
    }
}

impl<Q: Queue> Launcher<Q> {
    pub(super) fn convert_map(
        &mut self,
        plan: &Map,
        conversion: Conversion,
    ) -> Result<(), Q::Error> {
        let (lines, [from, to]) = (Lines::of(&plan.nest, 0), [plan.from, plan.to].map(DType::size));
        let elements = plan.nest.row / to;
        let is_wide = super::stages::is_wide_cast(plan.from, plan.to);
        let src_starts = lines.axes.iter().map(|axis| axis.src[0] as usize).chain([lines.src[0]]);
        let lines_up = lines.dst_alignment() >= 4 * to && alignment(src_starts) >= 4 * from;
        let in_fours = if lines_up && !is_wide { elements / 4 * 4 } else { 0 };

        let rest = Lines {
            dst: lines.dst + in_fours * to,
            src: lines.src.map(|at| at.wrapping_add(in_fours * from)),
            ..lines
        };
        let (buffers, conversion) = (
            [Buffer::Output, Buffer::Input(0), Buffer::Tables],
            describe(plan, conversion, in_fours as u32 / 4),
        );
        for (kernel, nest) in [
            ("convert_fours", lines.nest(share_out(in_fours / 4, 4))),
            (if is_wide { "cast_wide" } else { "convert_ones" }, rest.nest(elements - in_fours)),
        ] {
            let params = [bytes_of(&nest), bytes_of(&conversion)];
            self.launch(&Call::new(&CONVERT, kernel, &buffers, &params), nest.items as usize, 8)?;
        }
        Ok(())
    }
}
