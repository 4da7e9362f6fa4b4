//! Cast, quantise and dequantise.

use super::lanes::share;
use super::lines::{Lines, alignment};
use super::moves::{count, levels, spread_reads};
use super::stages::is_wide_cast;
use super::{Buffer, Launcher, Result};
use crate::params::{self, Type};
use crate::program::CONVERT;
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
pub(super) fn table([from, to]: [DType; 2], conversion: Conversion) -> [u32; 256] {
    let steps_at = |sortable: u32| {
        let (bits, mut stored) = (sortable ^ if sortable >> 31 == 0 { !0 } else { 1 << 31 }, [0]);
        conversion.apply(DType::F32, &bits.to_ne_bytes(), to, &mut stored);
        usize::from(stored[0] ^ if to.is_signed() { 128 } else { 0 })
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
            conversion.apply(from, &[entry as u8], DType::F32, &mut real);
            u32::from_ne_bytes(real)
        }
    })
}

fn describe(plan: &Map, conversion: Conversion) -> params::Conversion {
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
    }
}

impl Launcher<'_> {
    pub(super) fn convert_map(&mut self, plan: &Map, conversion: Conversion) -> Result {
        if plan.nest.is_empty() {
            return Ok(());
        }
        let (lines, [from, to]) = (Lines::of(&plan.nest, 0), [plan.from, plan.to].map(DType::size));
        let (elements, is_wide) = (plan.nest.row / to, is_wide_cast(plan.from, plan.to));
        let src_starts = lines.axes.iter().map(|axis| axis.src[0] as usize).chain([lines.src[0]]);
        let lines_up = lines.dst_alignment() >= 4 * to && alignment(src_starts) >= 4 * from;
        let fours = if lines_up && !is_wide && elements > 16 { elements / 4 } else { 0 };

        let buffers = [Buffer::Output(0), Buffer::Input(0), Buffer::Tables];
        let conversion = describe(plan, conversion);
        if is_wide || fours > 0 {
            let (kernel, each, steps) =
                if is_wide { ("cast_wide", 1, 8) } else { ("convert_fours", 4, 2) };
            let mut levels = levels(&plan.nest, [to, from].map(|size| each * size));
            // Conversions to words wait for their stores. The others gain by fewer starts.
            let units = if each * to == 16 { count(&levels) / 4 } else { 2 * count(&levels) };
            let times = self.limits.moves_each(units, 4);
            let moves = spread_reads(&mut levels, times);
            let nest = Lines { axes: &levels[1..], ..lines }.nest(levels[0].extent);
            let call = CONVERT.call(kernel, &buffers, &[&conversion, &nest, &moves]);
            self.launch(&call, nest.items as usize, steps * moves.times as usize)?;
            if is_wide || 4 * fours == elements {
                return Ok(());
            }
        }
        let mut rest = plan.space();
        if fours > 0 {
            rest.narrow(0, 4 * fours..elements);
            rest.simplify();
        }
        let pass = share(&rest, 1, true, false);
        let call = CONVERT.call("convert_lanes", &buffers, &[&conversion, &pass]);
        self.launch(&call, pass.items as usize, 16)
    }
}
