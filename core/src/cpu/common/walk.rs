use crate::info::MAX_RANK;
use crate::plan::{Axis, Nest, SOURCES, advance};

/// Where one iteration of a nest starts in each buffer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Offsets {
    pub dst: usize,
    pub src: [usize; SOURCES],
}

impl Offsets {
    #[inline(always)]
    pub fn step(&mut self, axis: &Axis, count: usize) {
        self.dst = advance(self.dst, count, axis.dst);
        for (offset, stride) in self.src.iter_mut().zip(axis.src) {
            *offset = advance(*offset, count, stride);
        }
    }
}

/// An odometer over loops that are listed innermost first.
pub(crate) struct Walk<'a> {
    axes: &'a [Axis],
    position: [usize; MAX_RANK],
    next: Offsets,
    remaining: usize,
}

impl<'a> Walk<'a> {
    pub fn new(axes: &'a [Axis], start: Offsets) -> Self {
        let remaining = axes.iter().map(|axis| axis.extent).product();
        Self { axes, position: [0; MAX_RANK], next: start, remaining }
    }

    /// Walks the loops of `nest` from `axes[depth]` outwards.
    pub fn outer(nest: &'a Nest, depth: usize) -> Self {
        let axes = nest.axes.get(depth..).unwrap_or_default();
        let walk = Self::new(axes, Offsets { dst: nest.dst, src: nest.src });
        if nest.is_empty() { Self { remaining: 0, ..walk } } else { walk }
    }

    pub fn rows(nest: &'a Nest) -> Self {
        Self::outer(nest, 0)
    }
}

impl Iterator for Walk<'_> {
    type Item = Offsets;

    #[inline]
    fn next(&mut self) -> Option<Offsets> {
        self.remaining = self.remaining.checked_sub(1)?;
        let current = self.next;
        for (axis, position) in self.axes.iter().zip(&mut self.position) {
            *position += 1;
            if *position < axis.extent {
                self.next.step(axis, 1);
                break;
            }
            *position = 0;
            self.next.step(axis, (axis.extent - 1).wrapping_neg());
        }
        Some(current)
    }
}
