//! Writes the recipe of a pass as the table that cl/pass.cl follows: stages, predicates, then constants.

use super::{Error, Provider, Result, code};
use crate::params::{self, Type};
use bytemuck::bytes_of;
use clops_core::plan::{Action, Conversion, Recipe, Region, Rounding, Stage, Supply};
use clops_core::{DType, Function};
use core::fmt;

const SAVED: u32 = 12;
const SCALAR: u32 = 16;

/// The table is read in blocks of this many bytes. A stage or a predicate takes one.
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
    code: u32,
    supply: Supply,
    extra: u32,
    /// For a comparison, one bit each for less, equal and greater. For quantising, minus the lowest code.
    detail: u32,
    from: DType,
    to: DType,
    region: Region,
}

impl Line {
    fn new(code: u32, from: DType, to: DType) -> Self {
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

    /// The predicates start `to_predicates` blocks after this stage, and the constants at byte `constants`.
    fn encode(self, to_predicates: usize, constants: usize) -> params::Stage {
        let (supply, value, extra) = match self.supply {
            Supply::Nothing if matches!(self.code, code::WRITE) => (0, 0, 0),
            Supply::Nothing => (SCALAR, 0, self.extra),
            Supply::Saved(place) => (SAVED + u32::from(place), 0, self.extra),
            Supply::Input(input) => (u32::from(input) + 1, 0, self.extra),
            Supply::Constant { start, induction } => {
                (induction.into(), constants as u32 + start, self.extra)
            }
            Supply::Scalar(pattern) => {
                let [low, high]: [u32; 2] = bytemuck::cast(pattern);
                match (self.code, self.from.size()) {
                    (code::DEQUANTIZE | code::QUANTIZE_ROUGHLY, _) | (_, 4) => {
                        (SCALAR, low, self.extra)
                    }
                    (_, 8) => (SCALAR, low, high),
                    (_, size) => (SCALAR, low >> (32 - 8 * size), self.extra),
                }
            }
        };
        let [from, to] = [self.from, self.to].map(Type::from).map(|it| it.kind | it.size << 4);
        let (predicates, count) =
            (to_predicates as u32 + u32::from(self.region.first), u32::from(self.region.count));
        let code = self.code | self.detail << 8 | from << 16 | to << 24;
        params::Stage { code, supply: supply | count << 8 | predicates << 16, value, extra }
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
            Function::Add => return with(code::ADD_SCALAR, bits),
            Function::Sub => return with(code::ADD_SCALAR, bits ^ sign),
            Function::Mul => return with(code::MUL_SCALAR, bits),
            _ => {}
        }
    }
    let code = match function {
        Function::Add if is_float => code::ADD_FLOATS,
        Function::Sub if is_float => code::SUB_FLOATS,
        Function::Mul if is_float => code::MUL_FLOATS,
        Function::Neg if is_float => return with(code::XOR, sign),
        Function::Abs if is_float => return with(code::AND, !sign),
        Function::Neg => return with(code::MUL, !0),
        Function::Not => return with(code::XOR, !0),
        _ => code::OF_FUNCTION[function as usize],
    };
    let verdicts = function.verdicts().unwrap_or_default().map(u32::from);
    Line { code, detail: verdicts[0] | verdicts[1] << 1 | verdicts[2] << 2, ..line }
}

fn cast(from: DType, to: DType) -> Option<Line> {
    let line = |code| Line::new(code, from, to);
    Some(match (from.is_float(), to.is_float()) {
        _ if is_wide_cast(from, to) => line(code::CAST_WIDE),
        (is_float, _) if to == DType::Bool => {
            Line { extra: !0 >> u32::from(is_float), ..line(code::NONZERO) }
        }
        (false, true) => line(code::TO_FLOAT),
        (true, false) => line(code::SATURATE),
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
        Action::Take if supply.induction().is_some() => only(code::READ_IN),
        Action::Take => only(code::TAKE),
        Action::Save(place) => {
            [Some(Line { supply: Supply::Saved(place), ..line(code::SAVE) }), None, None]
        }
        Action::Test => only(code::TEST),
        Action::Otherwise => only(code::OTHERWISE),
        Action::LookUp => only(code::LOOK_UP),
        Action::Call(function) => [Some(call(function, line(code::COMPARE))), None, None],
        Action::Round(Rounding::Floor) => only(code::FLOOR),
        Action::Round(Rounding::Ceil) => only(code::CEIL),
        Action::Round(Rounding::Round) => only(code::NEAREST_EVEN),
        Action::Round(Rounding::Trunc) => only(code::TRUNC),
        Action::Convert(Conversion::Cast, to) => [cast(dtype, to), None, None],
        Action::Convert(Conversion::Dequantize(quant), _) => {
            let (supply, extra) =
                (Supply::scalar(quant.scale()), (quant.zero_point() as f32).to_bits());
            [Some(Line { supply, extra, ..line(code::DEQUANTIZE) }), None, None]
        }
        Action::Convert(Conversion::Quantize(quant), _) => {
            let by = |code, value: f32| Line {
                supply: Supply::scalar(value),
                extra: (quant.zero_point() as f32).to_bits(),
                detail: if matches!(to, DType::I8 | DType::QI8) { 128 } else { 0 },
                ..Line::new(code, DType::F32, to)
            };
            let reciprocal = Some(1.0 / quant.scale()).filter(|it| (1e-30..1e30).contains(it));
            let roughly = reciprocal.map(|reciprocal| by(code::QUANTIZE_ROUGHLY, reciprocal));
            [roughly, Some(by(code::DIV, quant.scale())), Some(by(code::QUANTIZE, 0.0))]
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
    around(widens, code::WIDEN)
        .into_iter()
        .chain(work.into_iter().flatten())
        .chain(around(narrows, code::NARROW))
}

fn all_lines<'a>(recipe: &'a Recipe) -> impl Iterator<Item = Line> + Clone + 'a {
    let last =
        Line { region: recipe.written, ..Line::new(code::WRITE, recipe.output, recipe.output) };
    let stages = (1..).zip(recipe.stages);
    stages.flat_map(|(count, stage)| lines(stage, count == recipe.stages.len())).chain([last])
}

/// All of a recipe that its own kernel takes as constants, as calls of the macros in cl/own_pass.cl.
pub(crate) struct Outline<'a>(pub &'a Recipe<'a>);

impl fmt::Display for Outline<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (lines, predicates) = (all_lines(self.0), self.0.predicates);
        let first_predicate = lines.clone().count();
        write!(f, "START({},{})", first_predicate + predicates.len(), self.0.inputs)?;
        for (block, line) in lines.enumerate() {
            for number in (usize::from(line.region.first)..).take(line.region.count.into()) {
                write!(f, "WITHIN({},{})", first_predicate + number, predicates[number].induction)?;
            }
            let kind = match line.code {
                ..=code::WRITE => "ACCESS",
                code::SAVE..=code::OTHERWISE => "SUPPLY",
                code::ADD_FLOATS..code::WIDEN => "COMBINE",
                _ => "CHANGE",
            };
            let params::Stage { code, supply, .. } = line.encode(0, 0);
            write!(f, "{kind}({block},{code:#x},{})", supply as u8)?;
        }
        Ok(())
    }
}

/// Hands `provider` the table.
pub(super) fn write(recipe: &Recipe, provider: &mut dyn Provider) -> Result {
    for stage in recipe.stages.iter().filter(|stage| stage.dtype == DType::F64) {
        use Function::*;
        if let Action::Call(
            function @ (Add | Sub | Mul | Div | Sqrt | Exp | Sigmoid | Log | Pow | Tanh | Erf | Sin
            | Cos),
        ) = stage.action
        {
            return Err(Error::NoKernel { operation: function.name(), dtype: stage.dtype });
        }
    }
    let all = all_lines(recipe);
    let first_predicate = all.clone().count();
    let constants = BLOCK * (first_predicate + recipe.predicates.len());
    for (number, line) in all.enumerate() {
        provider.table(BLOCK * number, bytes_of(&line.encode(first_predicate - number, constants)));
    }
    for (block, predicate) in (first_predicate..).zip(recipe.predicates) {
        let words = [
            predicate.induction as u32,
            predicate.start as u32,
            (predicate.end - predicate.start) as u32,
            0,
        ];
        provider.table(BLOCK * block, bytes_of(&words));
    }
    provider.table(constants, recipe.constants);
    Ok(())
}
