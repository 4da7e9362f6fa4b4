use super::nest::{Axis, Nest, SOURCES, advance};
use crate::error::Result;
use crate::{DType, Quant, TensorInfo};

/// The part of an executor that borders and joins are made of.
pub trait Copier {
    fn copy(&mut self, plan: &Copy) -> Result;
    fn fill(&mut self, plan: &Fill) -> Result;
}

/// A change of scale and zero point, applied to each byte on its way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Requant {
    dtype: DType,
    from: Quant,
    to: Quant,
}

impl Requant {
    fn between(src: &TensorInfo, dst: &TensorInfo) -> Option<Self> {
        let (from, to) = (src.quant()?, dst.quant()?);
        (from != to).then_some(Self { dtype: src.dtype(), from, to })
    }

    /// The result for each byte. Devices look it up, since their division may round differently.
    pub fn table(&self) -> [u8; 256] {
        core::array::from_fn(|q| self.from.requantize(self.dtype, q as u8, self.to))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Source {
    /// Which of the run's inputs.
    pub input: usize,
    /// Where this source's share of the split level ends and the next one's starts.
    pub end: usize,
    pub requant: Option<Requant>,
}

/// A strided copy from one source, or from several that each supply a stretch of one level.
///
/// A source's offset is set back by the start of its stretch, so all use the same coordinates.
#[derive(Clone, Debug)]
pub struct Copy {
    pub nest: Nest,
    pub sources: heapless::Vec<Source, SOURCES, u8>,
    /// The level that is shared out: 0 is the row, in bytes, and 1 is `nest.axes[0]`.
    pub split: usize,
}

impl Copy {
    pub(crate) const EMPTY: Self =
        Self { nest: Nest::EMPTY, sources: heapless::Vec::new(), split: 0 };

    /// Copies `src`, a view of input number `input`, to `dst` of the same shape.
    pub fn new(dst: &TensorInfo, input: usize, src: &TensorInfo) -> Self {
        let mut plan = Self::EMPTY;
        plan.join(dst, 0, &[(input, src)]);
        plan
    }

    /// Makes this empty plan copy up to four non-empty inputs, laid end to end on `axis`, to `dst`.
    ///
    /// Returning a plan would put a second one on the stack.
    pub(crate) fn join(&mut self, dst: &TensorInfo, axis: usize, parts: &[(usize, &TensorInfo)]) {
        let Self { nest, sources, .. } = self;
        nest.write(dst, dst.rank());
        if let [(input, src)] = *parts {
            nest.read(0, src);
            nest.simplify(src.dtype().size());
            let requant = Requant::between(src, dst);
            return sources.extend([Source { input, end: nest.row, requant }]);
        }
        let split = dst.rank() - 1 - axis;
        let mut end = 0;
        for (slot, &(input, src)) in parts.iter().enumerate() {
            nest.read(slot, src);
            let (level, extent) = (&mut nest.axes[split], src.shape()[axis]);
            if extent == 1 {
                // Never stepped along, so it may take the stride that merges best.
                level.src[slot..].fill(level.dst);
            }
            let offset = advance(nest.src[slot], end, level.src[slot].wrapping_neg());
            nest.src[slot..].fill(offset);
            end += extent;
            let _ = sources.push(Source { input, end, requant: Requant::between(src, dst) });
        }
        let (split, step) = nest.simplify_around(dst.dtype().size(), Some(split));
        sources.iter_mut().for_each(|source| source.end *= step);
        self.split = split;
    }

    /// Where the stretch of the source in `slot` starts.
    pub fn start(&self, slot: usize) -> usize {
        slot.checked_sub(1).map_or(0, |previous| self.sources[previous].end)
    }

    /// The work of the source in `slot` alone, with that source first.
    pub fn single(&self, slot: usize) -> Nest {
        let mut nest = Nest::EMPTY;
        self.single_into(slot, &mut nest);
        nest
    }

    /// Like `single`, without the second nest that returning one puts on the stack.
    pub(crate) fn single_into(&self, slot: usize, nest: &mut Nest) {
        nest.row = self.nest.row;
        nest.axes.clear();
        for axis in &self.nest.axes {
            // Never full: it gets the axes of another nest.
            let _ = nest.axes.push(Axis { src: [axis.src[slot]; SOURCES], ..*axis });
        }
        let (start, end) = (self.start(slot), self.sources[slot].end);
        let (extent, dst, src) = match self.split.checked_sub(1).map(|i| &mut nest.axes[i]) {
            Some(axis) => (&mut axis.extent, axis.dst, axis.src[0]),
            None => (&mut nest.row, 1, 1),
        };
        *extent = end - start;
        nest.dst = advance(self.nest.dst, start, dst);
        nest.src = [advance(self.nest.src[slot], start, src); SOURCES];
    }
}

/// Sets every element of a view to one value.
#[derive(Clone, Debug)]
pub struct Fill {
    pub nest: Nest,
    /// The element, repeated.
    pub pattern: [u8; 8],
}

impl Fill {
    pub(crate) fn new(dst: &TensorInfo, pattern: [u8; 8]) -> Self {
        let mut nest = Nest::EMPTY;
        nest.write(dst, dst.rank());
        nest.simplify(0);
        Self { nest, pattern }
    }

    /// Real zero: the zero point of a quantised type, and otherwise no bits set.
    pub fn zeros(dst: &TensorInfo) -> Self {
        Self::new(dst, [dst.zero_byte(); 8])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn joined(dst: &[usize], axis: usize, part: &[usize]) -> Copy {
        let dst = TensorInfo::new(DType::U16, dst).unwrap();
        let part = TensorInfo::new(DType::U16, part).unwrap();
        let mut plan = Copy::EMPTY;
        plan.join(&dst, axis, &[(0, &part), (1, &part)]);
        plan
    }

    #[test]
    fn a_join_on_the_outermost_axis_is_one_split_row() {
        let plan = joined(&[4, 5], 0, &[2, 5]);
        assert_eq!((plan.split, plan.nest.row, plan.nest.axes.len()), (0, 40, 0));
        assert_eq!((plan.sources[0].end, plan.sources[1].end), (20, 40));
    }

    #[test]
    fn planes_join_inside_a_short_row() {
        let plan = joined(&[3, 5, 2], 2, &[3, 5, 1]);
        assert_eq!((plan.split, plan.nest.row, plan.nest.axes.len()), (0, 4, 1));
        assert_eq!((plan.nest.axis(0).extent, plan.nest.axis(0).src[1]), (15, 2));
        let second = plan.single(1);
        assert_eq!((second.row, second.dst, second.src[0]), (2, 2, 0));
    }
}
