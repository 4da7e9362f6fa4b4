//! Follows one element of a group's output back to where it is read, and lists the stages on the way.

use super::fused::Fused;
use super::linear::{Linear, Position};
use super::loops::{Bound, Loops, Split};
use super::registers::share_places;
use crate::graph::{Kind, Node};
use crate::pass::Slot;
use alloc::vec::Vec;
use clops_core::DType;
use clops_core::plan::{
    Action, Formula, Fusion, HELD_BYTES, INDUCTIONS, Origin, PASS_INPUTS, Predicate, Region,
    STAGES, STEPS, Stage, Supply,
};
use core::ops::Range;

/// A constant of up to this many bytes travels with the stages, and is not one of the inputs.
const SMALL: usize = 4096;
const MOST_PREDICATES: usize = 255;
/// Shared steps are traced once for each position that they are read at, which could be very many.
const MOST_VISITS: usize = 400;

pub(super) enum Obstacle {
    /// The group needs more of something than a pass has.
    Limit,
    /// Its places do not move by fixed steps.
    Shape,
    /// They might, after this.
    Needs(Split),
}

type Result<T> = core::result::Result<T, Obstacle>;

/// The pass that computes `part` of the first of `members`. A piece numbers its reads as the `whole` does.
pub(super) fn trace(
    nodes: &[Node],
    members: &[usize],
    part: &[Range<usize>],
    whole: Option<&Fused>,
) -> Result<Fused> {
    let output = &nodes[members[0]].info;
    let mut loops = Loops::over_part(output.shape(), part);
    loop {
        let reads = whole.iter().flat_map(|it| &it.reads).map(|(slot, _)| (slot.clone(), None));
        let fused = Fused { loops: loops.clone(), reads: reads.collect(), ..Fused::default() };
        let mut trace = Trace { nodes, members, fused, ..Trace::default() };
        let inside = trace.within(Region::default(), loops.bounds.iter().cloned())?;
        let written = inside.ok_or(Obstacle::Shape)?;
        match trace.supply(members[0], &loops.output, written) {
            Ok(result) => {
                trace.push(Action::Take, output.dtype(), result, written);
                let outputs = alloc::vec![output.clone()];
                return finished(Fused { outputs, written, ..trace.fused }, nodes);
            }
            Err(Obstacle::Needs(split)) => loops.split(split),
            Err(obstacle) => return Err(obstacle),
        }
    }
}

/// Checks that one pass can hold what was traced, and numbers its inductions after those of its inputs.
fn finished(mut fused: Fused, nodes: &[Node]) -> Result<Fused> {
    let (reads, first_own) = (fused.reads.len(), 1 + fused.reads.len());
    // So few stages have fewer saves than a byte can number.
    let is_short = fused.stages.len() <= 3 * STAGES;
    if !is_short || reads > PASS_INPUTS || first_own + fused.inductions.len() > INDUCTIONS {
        return Err(Obstacle::Limit);
    }
    let mut stages = share_places(fused.stages).ok_or(Obstacle::Limit)?;
    let sum = |of: fn(&Stage) -> usize| stages.iter().map(of).sum::<usize>();
    if stages.len() > STAGES || sum(Stage::held) > HELD_BYTES || sum(Stage::steps) > STEPS {
        return Err(Obstacle::Limit);
    }
    fused.predicates.iter_mut().for_each(|predicate| predicate.induction += first_own);
    for stage in &mut stages {
        if let Supply::Constant { induction, .. } = &mut stage.supply {
            *induction += first_own as u8;
        }
    }
    let inputs = fused.reads.iter().map(|(slot, _)| nodes[slot.seen_as].info.clone()).collect();
    Ok(Fused { inputs, stages, ..fused })
}

#[derive(Default)]
struct Trace<'a> {
    nodes: &'a [Node],
    members: &'a [usize],
    /// The pass so far. Its inductions are numbered from 0 until the count of inputs is known.
    fused: Fused,
    /// The small constants so far, and where each starts.
    starts: Vec<(usize, u32)>,
    /// The results so far.
    known: Vec<((usize, Position, Region), Supply)>,
    saves: usize,
    visits: usize,
}

/// The number of `item` in `list`, which gets it if it is new.
fn number_of<T: PartialEq>(list: &mut Vec<T>, item: T) -> Result<u8> {
    let number = list.iter().position(|known| *known == item).unwrap_or(list.len());
    list.extend((number == list.len()).then_some(item));
    if number < INDUCTIONS { Ok(number as u8) } else { Err(Obstacle::Limit) }
}

impl Trace<'_> {
    /// Where a stage finds the element of `node` at `position`, which is valid inside `region`.
    fn supply(&mut self, node: usize, position: &Position, region: Region) -> Result<Supply> {
        self.visits += 1;
        if self.visits > MOST_VISITS || self.fused.stages.len() > 3 * STAGES {
            return Err(Obstacle::Limit);
        }
        if !self.members.contains(&node) {
            return self.stored(Slot::of(node), position);
        }
        let key = (node, *position, region);
        if let Some(&(_, supply)) = self.known.iter().find(|known| known.0 == key) {
            return Ok(supply);
        }
        let own = &self.nodes[node];
        let supply = match &own.kind {
            Kind::Operator(op, _) => match op.fusion() {
                Fusion::Formula(formula) => self.formula(own, &formula, position, region),
                Fusion::View { axes, border } => self.view(own, &axes, border, position, region),
                Fusion::Joined { axis, is_new } => self.joined(own, axis, is_new, position, region),
                Fusion::Alone | Fusion::InPlace => Err(Obstacle::Shape),
            },
            _ if self.members.contains(&own.inputs[0]) => {
                let before = self.unravel(
                    own.info.shape(),
                    position,
                    self.nodes[own.inputs[0]].info.shape(),
                )?;
                self.supply(own.inputs[0], &before, region)
            }
            _ => self.stored(Slot { seen_as: node, ..Slot::of(own.inputs[0]) }, position),
        }?;
        self.known.push((key, supply));
        Ok(supply)
    }

    fn stored(&mut self, slot: Slot, position: &Position) -> Result<Supply> {
        let (node, Fused { reads, constants, inductions, .. }) =
            (&self.nodes[slot.stored], &mut self.fused);
        let Some(bytes) = node.constant().filter(|bytes| bytes.len() <= SMALL) else {
            let (unplaced, read) = ((slot.clone(), None), (slot, Some(*position)));
            if !reads.contains(&read)
                && let Some(kept) = reads.iter_mut().find(|known| **known == unplaced)
            {
                kept.1 = read.1;
            }
            return number_of(reads, read).map(Supply::Input);
        };
        if node.info.len() == 1 {
            return Ok(Supply::Scalar(core::array::from_fn(|byte| bytes[byte % bytes.len()])));
        }
        let known = self.starts.iter().find(|known| known.0 == slot.stored);
        let start = known.map_or(constants.len() as u32, |known| known.1);
        if known.is_none() {
            self.starts.push((slot.stored, start));
            constants.extend_from_slice(bytes);
            constants.resize(constants.len().next_multiple_of(32), 0);
        }
        let induction = number_of(inductions, Linear::place(position, node.info.strides(), 0))?;
        Ok(Supply::Constant { start, induction })
    }

    fn formula(
        &mut self,
        node: &Node,
        formula: &Formula,
        position: &Position,
        region: Region,
    ) -> Result<Supply> {
        // The deepest input goes first, which saves the fewest results. Of equals, the one that the
        // stages start from goes last, and is then still the running value.
        let mut order: Vec<_> = (0..node.inputs.len()).collect();
        order.sort_by_key(|&input| {
            let is_first = formula.stages[0].supply == Supply::Input(input as u8);
            (core::cmp::Reverse(self.nodes[node.inputs[input]].depth), is_first)
        });
        let mut supplies = [Supply::Nothing; 3];
        for input in order {
            let (shape, mut own) =
                (self.nodes[node.inputs[input]].info.shape(), Position::default());
            for (axis, index) in own.iter_mut().enumerate().take(shape.len()) {
                let along = formula.axis_of(input, shape, axis, node.info.rank());
                *index = along.map_or(Linear::default(), |along| position[along]);
            }
            supplies[input] = self.supply(node.inputs[input], &own, region)?;
        }
        // A formula saves at most one result.
        let mut saved = Supply::Nothing;
        for stage in &formula.stages {
            match (stage.action, stage.supply) {
                (Action::Save(_), _) => saved = self.save(stage.dtype),
                (action, Supply::Saved(_)) => self.push(action, stage.dtype, saved, region),
                (action, Supply::Input(input)) => {
                    self.push(action, stage.dtype, supplies[usize::from(input)], region)
                }
                (action, supply) => self.push(action, stage.dtype, supply, region),
            }
        }
        Ok(self.save(node.info.dtype()))
    }

    fn view(
        &mut self,
        node: &Node,
        axes: &[Origin],
        border: [u8; 8],
        position: &Position,
        region: Region,
    ) -> Result<Supply> {
        let mut own = Position::default();
        for (index, origin) in own.iter_mut().zip(axes) {
            *index = Linear::constant(origin.start).plus(position[origin.axis], origin.step);
        }
        let bounds = own.iter().zip(axes).filter_map(|(&index, origin)| {
            origin.inside.as_ref().map(|inside| (index, inside.start as i64..inside.end as i64))
        });
        let Some(inside) = self.within(region, bounds)? else { return Ok(Supply::Scalar(border)) };
        let (supply, dtype) = (self.supply(node.inputs[0], &own, inside)?, node.info.dtype());
        if inside == region {
            return Ok(supply);
        }
        self.push(Action::Take, dtype, Supply::Scalar(border), region);
        self.fused.stages.push(Stage { region: inside, ..Stage::new(Action::Take, dtype, supply) });
        Ok(self.save(dtype))
    }

    fn joined(
        &mut self,
        node: &Node,
        axis: usize,
        is_new: bool,
        position: &Position,
        region: Region,
    ) -> Result<Supply> {
        if node.inputs.len() > STAGES {
            return Err(Obstacle::Shape);
        }
        let (mut start, mut takes, dtype) = (0, Vec::new(), node.info.dtype());
        for &input in &node.inputs {
            let (mut own, len) =
                (*position, if is_new { 1 } else { self.nodes[input].info.shape()[axis] as i64 });
            own[axis].start = own[axis].start.wrapping_sub(start);
            start += len;
            let Some(inside) = self.within(region, [(own[axis], 0..len)].into_iter())? else {
                continue;
            };
            self.fused.boundaries.extend(self.fused.loops.boundary(own[axis], len));
            if is_new {
                own[axis] = Linear::default();
                own[axis..].rotate_left(1);
            }
            let supply = self.supply(input, &own, inside)?;
            takes.push(Stage { region: inside, ..Stage::new(Action::Take, dtype, supply) });
        }
        match takes[..] {
            // No position of the region is ever reached.
            [] => Ok(Supply::Scalar([0; 8])),
            [only] if only.region == region => Ok(only.supply),
            _ => {
                self.fused.stages.extend(takes);
                Ok(self.save(dtype))
            }
        }
    }

    /// The place in a tensor of shape `from` that a reshape to `shape` puts at `position`.
    fn unravel(&self, shape: &[usize], position: &Position, from: &[usize]) -> Result<Position> {
        let mut axes = (0..shape.len()).rev().filter(|&axis| shape[axis] > 1);
        // The axes that were taken and are not yet given out, as one number below `span`.
        let (mut own, mut flat, mut span) = (Position::default(), Linear::default(), 1);
        for (index, &extent) in own.iter_mut().zip(from).rev().filter(|(_, extent)| **extent > 1) {
            let base = extent as i64;
            while span % base != 0
                && let Some(axis) = axes.next()
            {
                (flat, span) = (flat.plus(position[axis], span), span * shape[axis] as i64);
            }
            span /= base;
            (flat, *index) = if span == 1 { (Linear::default(), flat) } else { flat.divided(base) };
            let (low, high) = index.reach(&self.fused.loops.extents).ok_or(Obstacle::Shape)?;
            if span > 1 && (low < 0 || high >= base) {
                let split = self.fused.loops.split_for(*index, base);
                return Err(split.map_or(Obstacle::Shape, Obstacle::Needs));
            }
        }
        Ok(own)
    }

    /// The part of `outer` where `bounds` hold too, unless one never does.
    fn within(
        &mut self,
        outer: Region,
        bounds: impl Iterator<Item = Bound>,
    ) -> Result<Option<Region>> {
        let Fused { loops, inductions, predicates: all, .. } = &mut self.fused;
        let mut predicates = all[outer.first.into()..][..outer.count.into()].to_vec();
        for (index, range) in bounds {
            let (low, high) = index.reach(&loops.extents).ok_or(Obstacle::Shape)?;
            if range.is_empty() || high < range.start || range.end <= low {
                return Ok(None);
            }
            if low < range.start || range.end <= high {
                // Bounds that differ only in where they start share an induction.
                let induction = number_of(inductions, Linear { start: 0, ..index })?.into();
                predicates.push(Predicate {
                    induction,
                    start: range.start - index.start,
                    end: range.end - index.start,
                });
            }
        }
        if predicates.len() == outer.count.into() {
            return Ok(Some(outer));
        }
        let region = Region { first: all.len() as u16, count: predicates.len() as u16 };
        all.extend(predicates);
        if all.len() <= MOST_PREDICATES { Ok(Some(region)) } else { Err(Obstacle::Limit) }
    }

    fn push(&mut self, action: Action, dtype: DType, supply: Supply, region: Region) {
        // Only a read of memory has to keep to its region.
        let region = if supply.induction().is_some() { region } else { Region::default() };
        self.fused.stages.push(Stage { action, dtype, supply, region });
    }

    fn save(&mut self, dtype: DType) -> Supply {
        self.fused.stages.push(Stage::new(Action::Save(self.saves as u8), dtype, Supply::Nothing));
        self.saves += 1;
        Supply::Saved((self.saves - 1) as u8)
    }
}
