//! Runs a pass one tile at a time. Each stage is a loop over the whole tile.

use super::arithmetic::{self, CHUNK, Second};
use super::convert::convert;
use super::copy::copy;
use super::tiles::{Tiling, load, packed};
use super::walk::Walk;
use super::{Inputs, round};
use crate::plan::{
    Action, Conversion, Guard, Map, Nest, Pass, SAVED, SOURCES, Space, Stage, Supply, TRACKS,
};
use crate::{DType, Function, Storage, Untyped};
use bytemuck::{Pod, Zeroable};
use core::marker::PhantomData;
use core::mem::swap;

/// Chunks of the widest type on the stack, for all of a pass's tiles: 32 KiB, or on a
/// microcontroller one for each tile.
const ROOM: usize =
    if cfg!(all(target_os = "none", target_pointer_width = "32")) { 3 + SAVED } else { 128 };

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Chunk([u64; CHUNK]);

/// Writes what falls in `dst`, the bytes of the output from `origin`. Only the arithmetic of the
/// types that `S` holds is compiled in.
#[inline(never)]
pub(super) fn pass<S: Storage>(plan: &Pass, inputs: &dyn Inputs, dst: &mut [u8], origin: usize) {
    if plan.space.is_empty() {
        return;
    }
    let (recipe, size) = (&plan.recipe, plan.recipe.output.size());
    let tests = recipe.stages.iter().any(|stage| stage.action == Action::Test);
    let (count, widest) = (2 + usize::from(tests) + recipe.saved(), recipe.widest());
    let mut room = [Chunk::zeroed(); ROOM];
    let mut tiles =
        bytemuck::cast_slice_mut(&mut room).chunks_exact_mut(ROOM / count * size_of::<Chunk>());
    let mut next = || tiles.next().unwrap_or_default();
    let (values, spare) = (next(), next());
    let tests = if tests { next() } else { &mut [] };
    let saved = core::array::from_fn(|_| next());
    let capacity = values.len() / widest;
    let mut machine =
        Machine::<S> { plan, inputs, values, spare, tests, saved, storage: PhantomData };

    let mut space = plan.space.clone();
    space.start[0] -= (origin / size) as i64;
    let window = [Guard { track: 0, start: 0, end: (dst.len() / size) as i64 }];
    space.clip(recipe.guards_of(recipe.written), &mut |written| {
        written.clip(&window, &mut |part| {
            let mut part = part.clone();
            part.simplify();
            let tiling = Tiling::new(&part, recipe.inputs, capacity);
            let mut work = |write: &mut dyn FnMut(&Nest, &[u8])| {
                tiling.for_each(&part, |tile, next| {
                    machine.run(&packed(tile, 0), next);
                    write(&packed(tile, 1).nest(0, 1, size), machine.values);
                });
            };
            if_simd!(unit => if super::simd::stream(unit, plan.space.len() * size, tiling.run(&part) * size, dst, &mut work) {
                return;
            });
            work(&mut |nest, values| copy(nest, values, dst));
        });
    });
}

/// The tiles of one pass. `values` are the running values.
struct Machine<'a, S> {
    plan: &'a Pass<'a>,
    inputs: &'a dyn Inputs,
    values: &'a mut [u8],
    spare: &'a mut [u8],
    tests: &'a mut [u8],
    saved: [&'a mut [u8]; SAVED],
    storage: PhantomData<S>,
}

impl<'a, S: Storage> Machine<'a, S> {
    /// Track 0 of `tile` is the place in the tile. The tile after it starts at `_next`.
    fn run(&mut self, tile: &Space, _next: &[i64; TRACKS]) {
        let len = tile.len().next_multiple_of(CHUNK);
        let stages = self.plan.recipe.stages;
        for (_number, stage) in (0usize..).zip(stages) {
            if_simd!(unit => for (input, &next) in _next[1..=self.plan.recipe.inputs].iter().enumerate() {
                super::simd::fetch_ahead(unit, self.inputs.view(input), tile, input + 1, next, [_number, stages.len()]);
            });
            let bytes = len * stage.dtype.size();
            match stage.action {
                Action::Take => {
                    swap(&mut self.values, &mut self.spare);
                    self.fetch(stage, tile);
                    swap(&mut self.values, &mut self.spare);
                }
                Action::Test => {
                    self.fetch(stage, tile);
                    swap(&mut self.tests, &mut self.spare);
                }
                Action::Save(place) => {
                    self.saved[usize::from(place)][..bytes].copy_from_slice(&self.values[..bytes]);
                }
                Action::Call(_) | Action::Otherwise => self.combine(stage, tile, bytes),
                Action::LookUp => self.look_up(stage, tile),
                // Operators with these stages run untyped, which spares other firmware their code.
                _ if !(S::holds(DType::U8) && S::holds(DType::F32)) => {}
                Action::Round(rounding) => {
                    round::by::<Untyped>(
                        rounding,
                        &row(len, stage.dtype, stage.dtype),
                        None,
                        self.values,
                    );
                }
                Action::Convert(conversion, to) => {
                    convert::<Untyped, Untyped>(
                        &row(len, stage.dtype, to),
                        conversion,
                        self.values,
                        self.spare,
                    );
                    swap(&mut self.values, &mut self.spare);
                }
            }
        }
    }

    /// The memory of an input or a constant.
    fn memory(&self, supply: Supply) -> &'a [u8] {
        match supply {
            Supply::Input(input) => self.inputs.view(input.into()).bytes,
            Supply::Constant { start, .. } => &self.plan.recipe.constants[start as usize..],
            _ => &[],
        }
    }

    /// Puts the supply in the spare tile, inside the stage's region.
    fn fetch(&mut self, stage: &Stage, tile: &Space) {
        let (size, memory) = (stage.dtype.size(), self.memory(stage.supply));
        tile.clip(self.plan.recipe.guards_of(stage.region), &mut |part| {
            let mut nest = part.nest(0, stage.supply.track().unwrap_or(0), size);
            match stage.supply {
                Supply::Saved(place) => copy(&nest, self.saved[usize::from(place)], self.spare),
                Supply::Scalar(pattern) => {
                    nest.src = [0; SOURCES];
                    nest.axes.iter_mut().for_each(|axis| axis.src = [0; SOURCES]);
                    super::copy::fill(&nest, pattern, self.spare);
                }
                _ => load(nest, memory, self.spare),
            }
        });
    }

    fn combine(&mut self, stage: &Stage, tile: &Space, bytes: usize) {
        match stage.supply {
            Supply::Nothing | Supply::Saved(_) => {}
            Supply::Scalar(pattern) => self.spare.as_chunks_mut().0[..CHUNK].fill(pattern),
            _ => self.fetch(stage, tile),
        }
        let second = match stage.supply {
            Supply::Saved(place) => {
                Second { bytes: self.saved[usize::from(place)], repeats: false }
            }
            supply => Second { bytes: self.spare, repeats: supply.track().is_none() },
        };
        let (values, tests, dtype) = (&mut self.values[..bytes], &*self.tests, stage.dtype);
        match stage.action {
            Action::Call(function)
                if S::holds(dtype) && matches!(dtype, DType::F16 | DType::BF16) =>
            {
                call_on_halves::<S>(function, dtype, values, second);
            }
            Action::Call(function) => call::<S>(function, dtype, values, second),
            _ => in_vectors!(arithmetic::otherwise(dtype.size(), values, tests, second)),
        }
    }

    fn look_up(&mut self, stage: &Stage, tile: &Space) {
        let table = self.memory(stage.supply);
        let step =
            if let Supply::Input(_) = stage.supply { self.plan.entry_step as isize } else { 1 };
        tile.clip(self.plan.recipe.guards_of(stage.region), &mut |part| {
            // Counted in elements. Each run of the first loop has one table, unless it moves.
            let nest = part.nest(0, stage.supply.track().unwrap_or(0), 1);
            let look_up = match stage.dtype.size() {
                1 => look_up::<1>,
                2 => look_up::<2>,
                4 => look_up::<4>,
                _ => look_up::<8>,
            };
            look_up(&nest, self.values, table, step, self.spare);
        });
        swap(&mut self.values, &mut self.spare);
    }
}

/// `nest` counts elements, from where each one's table starts to its place in the tile.
fn look_up<const SIZE: usize>(
    nest: &Nest,
    bytes: &[u8],
    table: &[u8],
    step: isize,
    dst: &mut [u8],
) {
    let (table, dst, along) = (table.as_chunks::<SIZE>().0, dst.as_chunks_mut().0, nest.axis(0));
    if nest.row == 1 && (along.dst, along.src[0], step) == (1, 0, 1) {
        for at in Walk::outer(nest, 1) {
            let Some(entries) = table[at.src[0]..].first_chunk::<256>() else { continue };
            let (eights, rest) = dst[at.dst..][..along.extent].as_chunks_mut::<8>();
            let (words, last) = bytes[at.dst..][..along.extent].as_chunks::<8>();
            for (eight, word) in eights.iter_mut().zip(words) {
                *eight = word.map(|byte| entries[usize::from(byte)]);
            }
            rest.iter_mut().zip(last).for_each(|(to, &byte)| *to = entries[usize::from(byte)]);
        }
        return;
    }
    for at in Walk::rows(nest) {
        for (to, first) in (at.dst..at.dst + nest.row).zip(at.src[0]..) {
            dst[to] = table[first.wrapping_add_signed(isize::from(bytes[to]) * step)];
        }
    }
}

fn call<S: Storage>(function: Function, dtype: DType, values: &mut [u8], second: Second) {
    in_vectors!(arithmetic::call::<S>(function, dtype, values, second));
}

/// By way of f32, which has over twice their digits: rounding twice gives what rounding once would.
#[inline(never)]
fn call_on_halves<S: Storage>(function: Function, dtype: DType, values: &mut [u8], second: Second) {
    const BATCH: usize = ROOM / 7 * CHUNK;
    let [mut a, mut b] = [[0f32; BATCH]; 2];
    let [a, b] = [&mut a, &mut b].map(|singles| bytemuck::cast_slice_mut::<_, u8>(singles));
    let widen = |len, halves: &[u8], singles: &mut [u8]| {
        convert::<S, f32>(&row(len, dtype, DType::F32), Conversion::Cast, halves, singles);
    };
    if second.repeats {
        widen(CHUNK, second.bytes, b);
    }
    for first in (0..values.len() / 2).step_by(BATCH) {
        let len = BATCH.min(values.len() / 2 - first);
        widen(len, &values[2 * first..], a);
        if !second.repeats {
            widen(len, &second.bytes[2 * first..], b);
        }
        call::<f32>(function, DType::F32, &mut a[..4 * len], Second { bytes: b, ..second });
        if function.verdicts().is_some() {
            values[first..][..len].copy_from_slice(&a[..len]);
        } else {
            convert::<f32, S>(
                &row(len, DType::F32, dtype),
                Conversion::Cast,
                a,
                &mut values[2 * first..],
            );
        }
    }
}

/// The map of `len` elements that follow each other.
fn row(len: usize, from: DType, to: DType) -> Map {
    Map { nest: Nest { row: len * to.size(), ..Nest::EMPTY }, input: None, from, to }
}
