use crate::operator::AnyOp;
use alloc::vec::Vec;
use clops_core::Operator;
use core::fmt;
use core::ops::Range;

/// Where a tensor lies during a run. Ranges are bytes of the pipeline's own two buffers.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Place {
    Input(usize),
    Output(usize),
    Constant(Range<usize>),
    Temporary(Range<usize>),
}

impl Place {
    pub fn among_outputs(&self) -> Option<Range<usize>> {
        if let &Self::Output(output) = self { Some(output..output + 1) } else { None }
    }

    pub fn among_temporaries(&self) -> Option<Range<usize>> {
        if let Self::Temporary(bytes) = self { Some(bytes.clone()) } else { None }
    }
}

/// A tensor that a pass reads or writes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Slot {
    /// The node whose value it is.
    pub stored: usize,
    /// The node whose descriptor it has: the same, or its reshape.
    pub seen_as: usize,
    pub place: Place,
}

impl Slot {
    /// A node's value in its own shape. It has no bytes until the memory is laid out.
    pub fn of(node: usize) -> Self {
        Self { stored: node, seen_as: node, place: Place::Temporary(0..0) }
    }
}

/// One trip over memory: some steps fused, or one that runs by itself. It prints as one line.
pub struct Pass {
    pub(crate) op: AnyOp,
    pub(crate) reads: Vec<Slot>,
    pub(crate) writes: Vec<Slot>,
    pub(crate) names: Vec<&'static str>,
    /// The count of the rows that it does, unless it does all.
    pub(crate) count: Option<Slot>,
}

impl Pass {
    /// Those that it reads, and then those that it writes.
    pub(crate) fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.reads.iter().chain(&self.writes)
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Place::Input(input) => write!(f, "input {input}"),
            Place::Output(output) => write!(f, "output {output}"),
            Place::Constant(_) => f.write_str("a constant"),
            Place::Temporary(bytes) => write!(f, "byte {}", bytes.start),
        }
    }
}

/// Such as `floor, cast: from input 0 to output 0, i32 [100, 3]`. A temporary is named by its first byte.
impl fmt::Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}:",
            if self.names.is_empty() { "copy".into() } else { self.names.join(", ") }
        )?;
        for (number, slot) in self.reads.iter().enumerate() {
            write!(f, " {} {slot}", if number == 0 { "from" } else { "and" })?;
        }
        for (number, (slot, info)) in self.writes.iter().zip(self.op.outputs()).enumerate() {
            write!(f, "{} to {slot}, {info}", if number == 0 { "" } else { ", and" })?;
        }
        self.count.iter().try_for_each(|count| write!(f, ", by the count in {count}"))
    }
}

impl fmt::Debug for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
