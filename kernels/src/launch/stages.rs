//! Writes the recipe of a pass as the table that cl/pass.cl follows: stages, guards, then constants.

use super::needs::{NoKernel, Provider};
use crate::params::{self, Type};
use bytemuck::bytes_of;
use clops_core::plan::{Action, Conversion, Recipe, Region, Rounding, Stage, Supply};
use clops_core::{DType, Function};

/// The order of the enum in cl/arithmetic.cl.
#[derive(Clone, Copy)]
#[rustfmt::skip]
enum Code {
    ReadIn, LookUp, Write, Save, Take, Test, Otherwise,
    AddFloats, SubFloats, MulFloats, Add, Sub, Mul, And, Or, Xor, Abs, Min, Max, Compare,
    Div, Mod, Rem, Sqrt, Exp, Sigmoid, CastWide,
    Widen, Narrow, AddScalar, MulScalar, Floor, Ceil, NearestEven, Trunc,
    ToFloat, Saturate, Nonzero, Dequantize, QuantizeRoughly, Quantize,
}

const SAVED: u32 = 12;
const SCALAR: u32 = 16;

/// The table is read in blocks of this many bytes. A stage or a guard takes one.
const BLOCK: usize = 16;

/// Whether a cast needs 64 bits. By way of f32, a 32-bit integer would be rounded to bf16 twice.
pub(super) fn is_wide_cast(from: DType, to: DType) -> bool {
    from.size().max(to.size()) == 8 || (from.size() == 4 && !from.is_float() && to == DType::BF16)
}

/// Whether the recipe needs the kernel with one element for each work-item.
pub(super) fn is_wide(recipe: &Recipe) -> bool {
    recipe.stages.iter().any(|stage| match stage.action {
        Action::Convert(_, to) => is_wide_cast(stage.dtype, to),
        _ => stage.dtype.size() == 8,
    })
}

/// One stage of the kernel.
#[derive(Clone, Copy)]
struct Line {
    code: Code,
    supply: Supply,
    extra: u32,
    /// For a comparison, one bit each for less, equal and greater. For quantising, minus the lowest code.
    detail: u32,
    from: DType,
    to: DType,
    region: Region,
}

impl Line {
    fn new(code: Code, from: DType, to: DType) -> Self {
        Self {
            code,
            supply: Supply::Nothing,
            extra: 0,
            detail: 0,
            from,
            to,
            region: Region::default(),
        }
    }

    /// The guards start `to_guards` blocks after this stage, and the constants at byte `constants`.
    fn encode(self, to_guards: usize, constants: usize) -> params::Stage {
        let (supply, value, extra) = match self.supply {
            Supply::Nothing if matches!(self.code, Code::Write) => (0, 0, 0),
            Supply::Nothing => (SCALAR, 0, self.extra),
            Supply::Saved(place) => (SAVED + u32::from(place), 0, self.extra),
            Supply::Input(input) => (u32::from(input) + 1, 0, self.extra),
            Supply::Constant { start, track } => {
                (track.into(), constants as u32 + start, self.extra)
            }
            Supply::Scalar(pattern) => {
                let [low, high]: [u32; 2] = bytemuck::cast(pattern);
                match (self.code, self.from.size()) {
                    (Code::Dequantize | Code::QuantizeRoughly, _) | (_, 4) => {
                        (SCALAR, low, self.extra)
                    }
                    (_, 8) => (SCALAR, low, high),
                    (_, size) => (SCALAR, low >> (32 - 8 * size), self.extra),
                }
            }
        };
        let [from, to] = [self.from, self.to].map(Type::from).map(|it| it.kind | it.size << 4);
        let (guards, count) =
            (to_guards as u32 + u32::from(self.region.first), u32::from(self.region.count));
        let code = self.code as u32 | self.detail << 8 | from << 16 | to << 24;
        params::Stage { code, supply: supply | count << 8 | guards << 16, value, extra }
    }
}

fn call(function: Function, line: Line) -> Line {
    let is_float = line.from.is_float();
    let with = |code, bits: u64| {
        let pattern = core::array::from_fn(|byte| bits.to_le_bytes()[byte % line.from.size()]);
        Line { code, supply: Supply::Scalar(pattern), ..line }
    };
    let sign = 1 << (8 * line.from.size() - 1);
    if let (Supply::Scalar(pattern), DType::F32) = (line.supply, line.from) {
        let bits = u64::from_le_bytes(pattern);
        match function {
            Function::Add => return with(Code::AddScalar, bits),
            Function::Sub => return with(Code::AddScalar, bits ^ sign),
            Function::Mul => return with(Code::MulScalar, bits),
            _ => {}
        }
    }
    let code = match function {
        Function::Add if is_float => Code::AddFloats,
        Function::Sub if is_float => Code::SubFloats,
        Function::Mul if is_float => Code::MulFloats,
        Function::Neg if is_float => return with(Code::Xor, sign),
        Function::Abs if is_float => return with(Code::And, !sign),
        Function::Neg => return with(Code::Mul, !0),
        Function::Not => return with(Code::Xor, !0),
        Function::Add => Code::Add,
        Function::Sub => Code::Sub,
        Function::Mul => Code::Mul,
        Function::Div => Code::Div,
        Function::Mod => Code::Mod,
        Function::Rem => Code::Rem,
        Function::Min => Code::Min,
        Function::Max => Code::Max,
        Function::Abs => Code::Abs,
        Function::Sqrt => Code::Sqrt,
        Function::Exp => Code::Exp,
        Function::Sigmoid => Code::Sigmoid,
        Function::And => Code::And,
        Function::Or => Code::Or,
        Function::Xor => Code::Xor,
        _ => Code::Compare,
    };
    let verdicts = function.verdicts().unwrap_or_default().map(u32::from);
    Line { code, detail: verdicts[0] | verdicts[1] << 1 | verdicts[2] << 2, ..line }
}

fn cast(from: DType, to: DType) -> Option<Line> {
    let line = |code| Line::new(code, from, to);
    Some(match (from.is_float(), to.is_float()) {
        _ if is_wide_cast(from, to) => line(Code::CastWide),
        (is_float, _) if to == DType::Bool => {
            Line { extra: !0 >> u32::from(is_float), ..line(Code::Nonzero) }
        }
        (false, true) => line(Code::ToFloat),
        (true, false) => line(Code::Saturate),
        _ => return None,
    })
}

/// The kernel's stages for one of the plan's. Arithmetic is done in 32 bits, so narrower values are
/// widened before it and narrowed after it. Writing narrows an integer by itself.
fn lines(stage: &Stage, is_last: bool) -> impl Iterator<Item = Line> + Clone {
    let (Stage { action, dtype, supply, region }, to) =
        (*stage, stage.result().unwrap_or(stage.dtype));
    let line = |code| Line { supply, region, ..Line::new(code, dtype, to) };
    let only = |code| [Some(line(code)), None, None];
    let work = match action {
        Action::Take if supply.track().is_some() => only(Code::ReadIn),
        Action::Take => only(Code::Take),
        Action::Save(place) => {
            [Some(Line { supply: Supply::Saved(place), ..line(Code::Save) }), None, None]
        }
        Action::Test => only(Code::Test),
        Action::Otherwise => only(Code::Otherwise),
        Action::LookUp => only(Code::LookUp),
        Action::Call(function) => [Some(call(function, line(Code::Compare))), None, None],
        Action::Round(Rounding::Floor) => only(Code::Floor),
        Action::Round(Rounding::Ceil) => only(Code::Ceil),
        Action::Round(Rounding::Round) => only(Code::NearestEven),
        Action::Round(Rounding::Trunc) => only(Code::Trunc),
        Action::Convert(Conversion::Cast, to) => [cast(dtype, to), None, None],
        Action::Convert(Conversion::Dequantize(quant), _) => {
            let (supply, extra) =
                (Supply::scalar(quant.scale()), (quant.zero_point() as f32).to_bits());
            [Some(Line { supply, extra, ..line(Code::Dequantize) }), None, None]
        }
        Action::Convert(Conversion::Quantize(quant), _) => {
            let by = |code, value: f32| Line {
                supply: Supply::scalar(value),
                extra: (quant.zero_point() as f32).to_bits(),
                detail: if matches!(to, DType::I8 | DType::QI8) { 128 } else { 0 },
                ..Line::new(code, DType::F32, to)
            };
            let reciprocal = Some(1.0 / quant.scale()).filter(|it| (1e-30..1e30).contains(it));
            let roughly = reciprocal.map(|reciprocal| by(Code::QuantizeRoughly, reciprocal));
            [roughly, Some(by(Code::Div, quant.scale())), Some(by(Code::Quantize, 0.0))]
        }
    };
    let computes = match action {
        Action::Convert(_, to) => !is_wide_cast(dtype, to),
        Action::Call(_) | Action::Round(_) => dtype.size() < 8,
        _ => false,
    };
    let is_unsigned = matches!(dtype, DType::U8 | DType::QU8 | DType::U16);
    let widens = computes && dtype.size() < 4 && !is_unsigned;
    let narrows = computes && to.size() < 4 && (to.is_float() || !is_last);
    let around = |is_needed: bool, code| is_needed.then(|| Line::new(code, dtype, to));
    around(widens, Code::Widen)
        .into_iter()
        .chain(work.into_iter().flatten())
        .chain(around(narrows, Code::Narrow))
}

/// Hands `provider` the table.
pub(super) fn write(recipe: &Recipe, provider: &mut impl Provider) -> Result<(), NoKernel> {
    for stage in recipe.stages.iter().filter(|stage| stage.dtype == DType::F64) {
        use Function::{Add, Div, Exp, Mul, Sigmoid, Sqrt, Sub};
        if let Action::Call(function @ (Add | Sub | Mul | Div | Sqrt | Exp | Sigmoid)) =
            stage.action
        {
            return Err(NoKernel { reduction: function.name(), dtype: stage.dtype });
        }
    }
    let last =
        Line { region: recipe.written, ..Line::new(Code::Write, recipe.output, recipe.output) };
    let stages = (1..).zip(recipe.stages);
    let all =
        stages.flat_map(|(count, stage)| lines(stage, count == recipe.stages.len())).chain([last]);
    let first_guard = all.clone().count();
    let constants = BLOCK * (first_guard + recipe.guards.len());
    for (number, line) in all.enumerate() {
        provider.table(BLOCK * number, bytes_of(&line.encode(first_guard - number, constants)));
    }
    for (block, guard) in (first_guard..).zip(recipe.guards) {
        let words = [guard.track as u32, guard.start as u32, (guard.end - guard.start) as u32, 0];
        provider.table(BLOCK * block, bytes_of(&words));
    }
    provider.table(constants, recipe.constants);
    Ok(())
}
