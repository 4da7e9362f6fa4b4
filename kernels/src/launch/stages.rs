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
    Take, Save, Test, Otherwise, LookUp, Write, Keep,
    AddFloats, SubFloats, MulFloats, Floor, Ceil, NearestEven, Trunc,
    ToFloat, Saturate, Nonzero, Dequantize, Quantize,
    Add, Sub, Mul, And, Or, Xor, Abs, Min, Max, Compare,
    DivByScale, Div, Mod, Rem, Sqrt, Exp, Sigmoid, CastWide,
}

const SAVED: u32 = 12;
const SCALAR: u32 = 16;
const NOTHING: u32 = 17;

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
    /// Of a comparison: one bit each for less, equal and greater.
    verdicts: u32,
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
            verdicts: 0,
            from,
            to,
            region: Region::default(),
        }
    }

    /// The guards start `to_guards` blocks after this stage, and the constants at byte `constants`.
    fn encode(self, to_guards: usize, constants: usize) -> params::Stage {
        let (supply, value, extra) = match self.supply {
            Supply::Nothing if matches!(self.code, Code::Write) => (0, 0, 0),
            Supply::Nothing => (NOTHING, 0, self.extra),
            Supply::Saved(place) => (SAVED + u32::from(place), 0, self.extra),
            Supply::Input(input) => (u32::from(input) + 1, 0, self.extra),
            Supply::Constant { start, track } => {
                (track.into(), constants as u32 + start, self.extra)
            }
            Supply::Scalar(pattern) => {
                let [low, high]: [u32; 2] = bytemuck::cast(pattern);
                match (self.code, self.from.size()) {
                    (Code::Dequantize, _) | (_, 4) => (SCALAR, low, self.extra),
                    (_, 8) => (SCALAR, low, high),
                    (_, size) => (SCALAR, low >> (32 - 8 * size), self.extra),
                }
            }
        };
        let [from, to] = [self.from, self.to].map(Type::from).map(|it| it.kind | it.size << 4);
        let (guards, count) =
            (to_guards as u32 + u32::from(self.region.first), u32::from(self.region.count));
        let code = self.code as u32 | self.verdicts << 8 | from << 16 | to << 24;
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
    Line { code, verdicts: verdicts[0] | verdicts[1] << 1 | verdicts[2] << 2, ..line }
}

fn cast(from: DType, to: DType) -> Line {
    let line = |code| Line::new(code, from, to);
    match (from.is_float(), to.is_float()) {
        _ if is_wide_cast(from, to) => line(Code::CastWide),
        (is_float, _) if to == DType::Bool => {
            Line { extra: !0 >> u32::from(is_float), ..line(Code::Nonzero) }
        }
        (false, true) => line(Code::ToFloat),
        (true, false) => line(Code::Saturate),
        _ => line(Code::Keep),
    }
}

/// The kernel's stages for one of the plan's.
fn lines(stage: &Stage) -> [Option<Line>; 3] {
    let Stage { action, dtype, supply, region } = *stage;
    let line =
        |code| Line { supply, region, ..Line::new(code, dtype, stage.result().unwrap_or(dtype)) };
    let only = match action {
        Action::Take => line(Code::Take),
        Action::Save(place) => Line { supply: Supply::Saved(place), ..line(Code::Save) },
        Action::Test => line(Code::Test),
        Action::Otherwise => line(Code::Otherwise),
        Action::LookUp => line(Code::LookUp),
        Action::Call(function) => call(function, line(Code::Keep)),
        Action::Round(Rounding::Floor) => line(Code::Floor),
        Action::Round(Rounding::Ceil) => line(Code::Ceil),
        Action::Round(Rounding::Round) => line(Code::NearestEven),
        Action::Round(Rounding::Trunc) => line(Code::Trunc),
        Action::Convert(Conversion::Cast, to) => cast(dtype, to),
        Action::Convert(Conversion::Dequantize(quant), _) => Line {
            supply: Supply::scalar(quant.scale()),
            extra: (quant.zero_point() as f32).to_bits(),
            ..line(Code::Dequantize)
        },
        Action::Convert(Conversion::Quantize(quant), to) => {
            let reciprocal = Some(1.0 / quant.scale()).filter(|it| (1e-30..1e30).contains(it));
            let divide = Line {
                supply: Supply::scalar(quant.scale()),
                extra: reciprocal.unwrap_or(0.0).to_bits(),
                ..Line::new(Code::DivByScale, DType::F32, DType::F32)
            };
            let extra = (quant.zero_point() as f32).to_bits();
            let round = Line { extra, ..Line::new(Code::Quantize, DType::F32, to) };
            return [
                (dtype != DType::F32).then(|| cast(dtype, DType::F32)),
                Some(divide),
                Some(round),
            ];
        }
    };
    [Some(only), None, None]
}

/// Hands `provider` the table.
pub(super) fn write(recipe: &Recipe, provider: &mut impl Provider) -> Result<(), NoKernel> {
    for stage in recipe.stages.iter().filter(|stage| stage.dtype == DType::F64) {
        if let Action::Call(function) = stage.action {
            return Err(NoKernel { reduction: function.name(), dtype: stage.dtype });
        }
    }
    let last =
        Line { region: recipe.written, ..Line::new(Code::Write, recipe.output, recipe.output) };
    let all = recipe.stages.iter().flat_map(lines).flatten().chain([last]);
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
