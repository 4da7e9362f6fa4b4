//! Brings what the stages read into the order of a line. Each argument has a home on the stack.

use super::places::Cursor;
use super::program::{ARGUMENTS, Content, Geometry, Program};
use super::replay::Replay;
use crate::cpu::Inputs;
use crate::cpu::common::tiles::{CHUNK, even_depth, least_depth, lines, packed};
use crate::cpu::copy::fill;
use crate::plan::{INDUCTIONS, Nest, Pass, Region, SOURCES, Space, Stage, Supply};
use core::ops::Range;

/// Some loops of a pass, all of which are written, and what they read.
pub(super) struct Subpass<'a> {
    pub plan: &'a Pass<'a>,
    pub inputs: &'a dyn Inputs,
    pub space: Space,
}

impl<'a> Subpass<'a> {
    fn memory(&self, supply: &'a Supply) -> &'a [u8] {
        match supply {
            Supply::Input(input) => self.inputs.view(usize::from(*input)).bytes,
            Supply::Constant { start, .. } => &self.plan.recipe.constants[*start as usize..],
            Supply::Scalar(pattern) => pattern,
            _ => &[],
        }
    }

    /// The induction of each input, and the size of its elements.
    pub fn input_inductions(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.plan.recipe.inputs)
            .map(|input| (input + 1, self.inputs.info(input).dtype().size()))
    }

    /// How many loops a line can take if `induction` is to move by `step` in it, unless too few.
    pub fn depth(&self, induction: usize, step: i64) -> Option<usize> {
        Some(even_depth(&self.space, induction, step)).filter(|&it| it >= least_depth(&self.space))
    }
}

impl Subpass<'_> {
    /// Visits the copies from `induction` into a tile's home, inside a region.
    fn copies(
        &self,
        tile: &Space,
        region: Region,
        induction: usize,
        size: usize,
        visit: &mut dyn FnMut(Nest),
    ) {
        let predicates = self.plan.recipe.predicates_of(region);
        packed(tile, 0).clip(predicates, &mut |inside| visit(inside.nest(0, induction, size)));
    }

    fn fill(&self, tile: &Space, region: Region, pattern: [u8; 8], size: usize, home: &mut [u8]) {
        self.copies(tile, region, 0, size, &mut |mut nest| {
            nest.src = [0; SOURCES];
            nest.axes.iter_mut().for_each(|axis| axis.src = [0; SOURCES]);
            fill(&nest, pattern, home);
        });
    }
}

impl Geometry for Subpass<'_> {
    fn is_inside(&self, region: Region) -> bool {
        self.plan.recipe.predicates_of(region).iter().all(|predicate| {
            let (low, high) = self.space.reach(predicate.induction);
            predicate.start <= low && high < predicate.end
        })
    }

    fn has_one_table(&self, supply: Supply) -> bool {
        self.plan.entry_step == 1
            && supply.induction().and_then(|induction| self.depth(induction, 0)).is_some()
    }
}

/// The most bytes of a short operand.
const SHORT: usize = 8 * CHUNK;

#[derive(Clone, Copy, PartialEq)]
enum Way {
    /// It is read where it lies. Only the tail of a line goes to its home.
    Direct,
    /// A line has one value, and its home a block of that.
    Repeated,
    /// The same, where only functions read it. They repeat an operand that is short.
    Short,
    /// Its home holds a whole tile.
    Gathered,
    /// It is a table, and has no home.
    Kept,
}

impl Way {
    fn repeats(self) -> bool {
        matches!(self, Self::Repeated | Self::Short)
    }
}

struct Argument {
    stage: u8,
    content: Content,
    way: Way,
    /// Of an element in its home.
    size: u8,
    home: Range<u16>,
}

impl Argument {
    fn home(&self) -> Range<usize> {
        self.home.start.into()..self.home.end.into()
    }
}

pub(super) struct Arguments<'a> {
    part: &'a Subpass<'a>,
    list: heapless::Vec<Argument, ARGUMENTS, u8>,
    /// How many loops a line can take at most.
    pub depth: usize,
    /// The tile that the homes hold: where it starts, and its shortfall.
    held: Option<([i64; INDUCTIONS], u8)>,
    replay: Replay,
}

impl<'a> Arguments<'a> {
    pub fn new(part: &'a Subpass<'a>, program: &Program) -> Self {
        let mut depth = usize::MAX;
        let list = program.arguments.iter().zip(0..).map(|(&(number, content), argument)| {
            let stage = &part.plan.recipe.stages[usize::from(number)];
            let size = stage.dtype.size();
            let mut is_even = |step| {
                let own = stage
                    .supply
                    .induction()
                    .map_or(Some(depth), |induction| part.depth(induction, step));
                own.map(|own| depth = depth.min(own)).is_some()
            };
            let is_whole = part.is_inside(stage.region);
            let (way, size) = match content {
                Content::Supplies { count: 1 } if is_whole && is_even(0) => (
                    if program.only_calls_read(argument) { Way::Short } else { Way::Repeated },
                    size,
                ),
                Content::Supplies { count: 1 } if is_whole && is_even(1) => (Way::Direct, size),
                Content::Supplies { .. } => (Way::Gathered, size),
                Content::Mask => (Way::Gathered, 1),
                Content::Starts => (Way::Gathered, size_of::<i64>()),
                Content::Table if is_even(0) => (Way::Kept, 0),
                Content::Table | Content::Tables => (Way::Kept, 0),
            };
            Argument { stage: number, content, way, size: size as u8, home: 0..0 }
        });
        let list = list.collect();
        Self { part, list, depth, held: None, replay: Replay::default() }
    }

    /// The most bytes that an input which is gathered can have in use.
    pub fn largest_gathered(&self) -> usize {
        let gathered = self.list.iter().filter(|argument| argument.way == Way::Gathered);
        let supplies = gathered.flat_map(|argument| self.stages(argument)).map(|it| &it.supply);
        let inputs = supplies.filter(|supply| matches!(supply, Supply::Input(_)));
        let bytes = |input| {
            self.part.memory(input).len().min(self.part.plan.space.len() * size_of::<u64>())
        };
        inputs.map(bytes).max().unwrap_or(0)
    }

    pub fn needs_blocks(&self) -> bool {
        self.list.iter().any(|argument| argument.way == Way::Repeated)
    }

    /// The bytes that the homes need for each element of a block, and for each one of a tile.
    pub fn sizes(&self) -> [usize; 2] {
        [false, true].map(|is_tile| {
            let arguments =
                self.list.iter().filter(|argument| (argument.way == Way::Gathered) == is_tile);
            arguments.map(|argument| usize::from(argument.size)).sum()
        })
    }

    /// Shares `homes` out, for blocks and tiles of these lengths.
    pub fn settle(&mut self, homes: &mut [u8], block: usize, tile: usize) {
        let mut home = 0;
        for argument in &mut self.list {
            let len = usize::from(argument.size)
                * if argument.way == Way::Gathered { tile } else { block };
            let len = if argument.way == Way::Short { len.min(SHORT) } else { len };
            if argument.way.repeats() {
                homes[home..][..len].fill(0);
            }
            (argument.home, home) = (home as u16..(home + len) as u16, home + len);
        }
    }

    fn stages(&self, argument: &Argument) -> &'a [Stage] {
        let count = if let Content::Supplies { count } = argument.content { count } else { 1 };
        &self.part.plan.recipe.stages[argument.stage.into()..][..count.into()]
    }

    /// Fills the homes that hold a tile, unless the last one left the same there.
    pub fn gather(&mut self, tile: &Space, shortfall: u8, homes: &mut [u8]) {
        let before = self.held.replace((tile.start, shortfall));
        let has_moved = |induction: usize| {
            before.is_none_or(|(start, _)| start[induction] != tile.start[induction])
        };
        let (part, is_reshaped) = (self.part, before.is_none_or(|it| it.1 != shortfall));
        let predicated = |stage: &Stage| {
            part.plan.recipe.predicates_of(stage.region).iter().map(|predicate| predicate.induction)
        };
        for argument in self.list.iter().filter(|argument| argument.way == Way::Gathered) {
            let (stages, home) = (self.stages(argument), &mut homes[argument.home()]);
            let inductions = |stage| predicated(stage).chain(stage.supply.induction());
            if !is_reshaped && !stages.iter().any(|stage| inductions(stage).any(has_moved)) {
                continue;
            }
            match (argument.content, stages[0].supply.induction()) {
                (Content::Mask, _) => {
                    home[..tile.len()].fill(0);
                    part.fill(tile, stages[0].region, [1; 8], 1, home)
                }
                (Content::Starts, Some(induction)) => list_starts(tile, induction, home),
                _ => {
                    for (stage, number) in stages.iter().zip(argument.stage..) {
                        let size = usize::from(argument.size);
                        let Some(induction) = stage.supply.induction() else {
                            if let Supply::Scalar(pattern) = stage.supply {
                                part.fill(tile, stage.region, pattern, size, home);
                            }
                            continue;
                        };
                        // The borders are the same in all tiles that start as the first does in their predicates.
                        let is_alike =
                            predicated(stage).all(|it| tile.start[it] == part.space.start[it]);
                        let start = (tile.start[induction] as usize).wrapping_mul(size);
                        let key = is_alike.then_some([number, shortfall]);
                        self.replay.copy(key, part.memory(&stage.supply), start, home, |copy| {
                            part.copies(tile, stage.region, induction, size, copy)
                        });
                    }
                }
            }
        }
    }

    /// Points each argument at the `elements` of a line, which starts at `start` in the inductions and at
    /// `first` in the tile. They are whole chunks, or a tail that is shorter than one.
    pub fn aim<'h>(
        &self,
        (start, first): (&[i64; INDUCTIONS], usize),
        elements: Range<usize>,
        homes: &'h mut [u8],
        cursors: &mut heapless::VecView<Cursor<'h>>,
    ) where
        'a: 'h,
    {
        let memory = |argument: &Argument, skipped: usize| {
            let Stage { supply, dtype, .. } = &self.stages(argument)[0];
            let at = supply
                .induction()
                .map_or(0, |induction| (start[induction] as usize).wrapping_add(skipped));
            self.part.memory(supply).get(at.wrapping_mul(dtype.size())..).unwrap_or_default()
        };
        let is_tail = elements.len() < CHUNK;
        for argument in &self.list {
            let (size, home) = (usize::from(argument.size), &mut homes[argument.home()]);
            if argument.way.repeats() {
                let value = memory(argument, 0);
                let pattern: [u8; 8] = core::array::from_fn(|byte| value[byte & (size - 1)]);
                if home.first_chunk() != Some(&pattern) {
                    home.as_chunks_mut().0.fill(pattern);
                }
            } else if argument.way == Way::Direct && is_tail {
                let len = elements.len() * size;
                home[..len].copy_from_slice(&memory(argument, elements.start)[..len]);
            }
        }
        let homes = &*homes;
        for argument in &self.list {
            // A tail is read as a whole chunk, which may overrun a tile's home.
            let (size, home) = (usize::from(argument.size), &homes[argument.home().start..]);
            let (bytes, advance) = match argument.way {
                Way::Gathered => (&home[(first + elements.start) * size..], size),
                Way::Direct if !is_tail => (memory(argument, elements.start), size),
                Way::Direct | Way::Repeated => (home, 0),
                Way::Short => (&homes[argument.home()], 0),
                Way::Kept if argument.content == Content::Table => (memory(argument, 0), 0),
                Way::Kept => (self.part.memory(&self.stages(argument)[0].supply), 0),
            };
            // Never full: there is room for every argument.
            let _ = cursors.push(Cursor { bytes, advance });
        }
    }
}

/// Writes the value of an induction for each element of a tile.
fn list_starts(tile: &Space, induction: usize, home: &mut [u8]) {
    let step = tile.levels.first().map_or(0, |level| level.steps[induction]);
    lines(tile, 1, |start, first, len| {
        for (element, along) in home.as_chunks_mut().0[first..][..len].iter_mut().zip(0..) {
            *element = start[induction].wrapping_add(step.wrapping_mul(along)).to_ne_bytes();
        }
    });
}
