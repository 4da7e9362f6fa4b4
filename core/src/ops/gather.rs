use super::prelude::*;
use crate::Outcome;
use crate::plan::{Addressing, Lookup};

macro_rules! gather {
    ($(#[$doc:meta])* $name:ident: $addressing:ident) => {
        operator!($(#[$doc])* pub struct $name(2 => 1) { axis: usize, is_strict: bool });

        impl $name {
            fn strict(data: &TensorInfo, indices: &TensorInfo, axis: usize) -> Result<Self> {
                check::gather_index_type(indices)?;
                Self::of([data, indices], [data], axis, true)
            }

            /// Whether an index that is out of range reads zero, or the zero point of a quantised type, and is
            /// counted. By default it fails the run with [`Error::OutOfRange`].
            #[must_use]
            pub fn skip_out_of_range(self, skips: bool) -> Self {
                Self { is_strict: !skips, ..self }
            }

            /// Runs on the CPU, on buffers laid out as configured.
            pub fn run<T: Element, I: Element>(&self, data: &[T], indices: &[I], output: &mut [T]) -> Result<Outcome> {
                let inputs = [View::new(&self.inputs[0], data), View::new(&self.inputs[1], indices)];
                run::views::<T, T>(self, &inputs, output).map(Outcome::from)
            }
        }

        impl Rule for $name {
            fn operand(&self, input: usize) -> Operand {
                if input == 0 { Operand::Data } else { Operand::Indices }
            }

            fn shape(&self, inputs: &dyn Infos, _: usize) -> Result<Shape> {
                Addressing::$addressing(self.axis).slices(inputs.info(0), inputs.info(1))
            }

            /// One that skips indices must count every one.
            fn kept_axis(&self, axis: usize) -> Option<usize> {
                match Addressing::$addressing(self.axis) {
                    Addressing::Axis(own) => Some(own + axis),
                    Addressing::Tuples(shared) => (shared..self.inputs[1].rank() - 1).contains(&axis).then_some(axis),
                    Addressing::Elements(own) => (own == axis).then_some(axis),
                }
                .filter(|_| self.is_strict)
            }

            fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
                let tensors = [run.output(), run.input(0), run.input(1)];
                executor.gather(&Lookup::new(tensors, Addressing::$addressing(self.axis), self.is_strict))
            }

            fn reference(&self, inputs: &[View], outputs: &mut [ViewMut]) -> Result<usize> {
                let tuples = Addressing::$addressing(self.axis).tuples(inputs[0].info, inputs[1], true);
                outputs[0].set_each(|at, bytes| match tuples.place(&at) {
                    Some(place) => bytes.copy_from_slice(inputs[0].at(&place)),
                    None => bytes.fill(inputs[0].info.zero_byte()),
                });
                tuples.skipped(self.is_strict)
            }
        }
    };
}

gather! {
    /// Picks positions on one axis, such as the rows of an embedding table.
    ///
    /// The inputs are the data and the indices, in u8, u16, i32, u32 or i64. The indices' shape takes the
    /// axis's place in the output. A negative index counts from the end, and one that is out of range
    /// fails the run. The unused places of a selector read zero.
    ///
    /// ```
    /// # use clops_core::{DType, Gather, TensorInfo};
    /// let table = TensorInfo::new(DType::U8, &[3, 2])?;
    /// let lookup = Gather::new(&table, &TensorInfo::new(DType::I32, &[3])?, 0)?.skip_out_of_range(true);
    /// let mut rows = [9u8; 6];
    /// let outcome = lookup.run(&[1, 2, 3, 4, 5, 6], &[-1, 7, 0], &mut rows)?;
    /// assert_eq!((rows, outcome.skipped), ([5, 6, 0, 0, 1, 2], 1));
    /// # Ok::<(), clops_core::Error>(())
    /// ```
    Gather: Axis
}

gather! {
    /// Reads the slices that index tuples name (ONNX's GatherND).
    ///
    /// The inputs are the data and the indices, in u8, u16, i32, u32 or i64. They share their first `b` axes.
    /// With indices of shape `[..batch, k]`, the output has the shape `[..batch, ..data[b + k..]]`.
    /// The components follow the rules of [`Gather`].
    GatherNd: Tuples
}

gather! {
    /// Picks a position on one axis for each element of the output (ONNX's GatherElements).
    ///
    /// The inputs are the data and the indices, which have its rank and give the output its shape. They
    /// are no longer than the data on the other axes, and follow the rules of [`Gather`].
    ///
    /// ```
    /// # use clops_core::{DType, GatherElements, TensorInfo};
    /// let (data, indices) = (TensorInfo::new(DType::U8, &[2, 3])?, TensorInfo::new(DType::I32, &[2, 1])?);
    /// let mut picked = [0u8; 2];
    /// GatherElements::new(&data, &indices, 1)?.run(&[1, 2, 3, 4, 5, 6], &[2, 0], &mut picked)?;
    /// assert_eq!(picked, [3, 4]);
    /// # Ok::<(), clops_core::Error>(())
    /// ```
    GatherElements: Elements
}

impl Gather {
    /// Fails if the axis is out of range, or the output's rank would be above 8.
    pub fn new(data: &TensorInfo, indices: &TensorInfo, axis: i32) -> Result<Self> {
        Self::strict(data, indices, resolve(axis, data.rank())?)
    }

    /// The axis, counted from 0.
    #[doc(hidden)]
    pub fn axis(&self) -> usize {
        self.axis
    }

    /// Another, which treats an index that is out of range as this one does.
    #[doc(hidden)]
    pub fn like(&self, data: &TensorInfo, indices: &TensorInfo, axis: i32) -> Result<Self> {
        Ok(Self::new(data, indices, axis)?.skip_out_of_range(!self.is_strict))
    }
}

impl GatherNd {
    /// `batch_axes` is `b`, ONNX's `batch_dims`.
    pub fn new(data: &TensorInfo, indices: &TensorInfo, batch_axes: usize) -> Result<Self> {
        Self::strict(data, indices, batch_axes)
    }
}

impl GatherElements {
    /// Fails if the axis is out of range, or the shapes do not agree.
    pub fn new(data: &TensorInfo, indices: &TensorInfo, axis: i32) -> Result<Self> {
        Self::strict(data, indices, resolve(axis, data.rank())?)
    }
}
