use super::prelude::*;
use crate::Function;
use crate::plan::{Action, Formula, Supply};

operator! {
    /// Applies a [`Function`] to the elements at each position. The inputs broadcast as in NumPy.
    ///
    /// ```
    /// # use clops_core::{DType, Elementwise, Function, TensorInfo};
    /// let (column, row) = (TensorInfo::new(DType::I32, &[2, 1])?, TensorInfo::new(DType::I32, &[2])?);
    /// let mut sums = [0; 4];
    /// Elementwise::new(Function::Add, &[column, row])?.run(&[&[1, 2], &[10, 20]], &mut sums)?;
    /// assert_eq!(sums, [11, 21, 12, 22]);
    /// # Ok::<(), clops_core::Error>(())
    /// ```
    pub struct Elementwise(heapless::Vec<TensorInfo, 3> => 1) { function: Function }
}

impl Elementwise {
    /// The inputs have one type, except for the bool that `Where` takes first.
    pub fn new(function: Function, inputs: &[impl AsRef<TensorInfo>]) -> Result<Self> {
        check::input_count(inputs.len(), function.input_count())?;
        let inputs: heapless::Vec<_, 3> =
            inputs.iter().map(|input| input.as_ref().clone()).collect();
        let first = usize::from(function == Function::Where);
        if first > 0 {
            check::dtype(Operand::Input(0), inputs[0].dtype(), DType::Bool)?;
        }
        let (model, (is_taken, expected)) = (&inputs[first], function.takes(inputs[first].dtype()));
        check::supported(Operand::Input(first), model.dtype(), is_taken, expected)?;
        for (number, input) in inputs.iter().enumerate().skip(first) {
            check::encoding(Operand::Input(number), input, model)?;
        }
        let output = match function.verdicts() {
            Some(_) => TensorInfo::new(DType::Bool, &[])?,
            None => model.clone(),
        };
        Self { inputs, outputs: [output], function }.inferred()
    }

    /// The function.
    pub fn function(&self) -> Function {
        self.function
    }

    /// Runs on the CPU, on buffers laid out as configured. A `Where` on another type than bytes
    /// takes [`run_views`](Operator::run_views).
    pub fn run<T: Element, U: Element>(&self, inputs: &[&[T]], output: &mut [U]) -> Result {
        run::slices(self, inputs, output)
    }

    fn formula(&self) -> Formula {
        let dtype = self.inputs[self.inputs.len() - 1].dtype();
        let (start, call) = (Formula::of(0, dtype), Action::Call);
        match self.function {
            Function::Where => Formula::of(1, dtype)
                .with(Action::Test, DType::Bool, Supply::Input(0))
                .then(Action::Otherwise, Supply::Input(2)),
            Function::Clip => start
                .then(call(Function::Max), Supply::Input(1))
                .then(call(Function::Min), Supply::Input(2)),
            unary if self.inputs.len() == 1 => start.then(call(unary), Supply::Nothing),
            binary => start.then(call(binary), Supply::Input(1)),
        }
    }
}

pub(super) fn broadcast_shape<'a>(
    shapes: impl Iterator<Item = &'a [usize]> + Clone,
) -> Result<Shape> {
    let rank = shapes.clone().map(<[_]>::len).max().unwrap_or(0);
    let mut common: PerAxis<_> = core::iter::repeat_n(1, rank).collect();
    for shape in shapes {
        for (axis, &extent) in (rank - shape.len()..).zip(shape) {
            match common[axis] {
                1 => common[axis] = extent,
                to if extent != 1 && extent != to => {
                    return Err(Error::Broadcast { axis, extent, to });
                }
                _ => {}
            }
        }
    }
    Ok(common)
}

/// For the references.
pub(super) fn broadcast_at<'a>(input: &'a View, position: &Position, rank: usize) -> &'a [u8] {
    let mut own = joined(&position[rank - input.info.rank()..], &[]);
    own.iter_mut().zip(input.info.shape()).for_each(|(index, extent)| *index %= extent);
    input.at(&own)
}

impl Rule for Elementwise {
    by_formula!();

    fn shape(&self, inputs: &dyn Infos, _: usize) -> Result<Shape> {
        broadcast_shape((0..inputs.count()).map(|input| inputs.info(input).shape()))
    }

    fn element(&self, inputs: &[View], position: Position, bytes: &mut [u8]) {
        let (output, from) = (self.output(), inputs[0].info.dtype());
        let given = [0, 1, 2]
            .map(|input| broadcast_at(&inputs[input % inputs.len()], &position, output.rank()));
        match self.function {
            Function::Where => bytes.copy_from_slice(given[if given[0] != [0] { 1 } else { 2 }]),
            function => function
                .define(from, given.map(|it| Value::load(from, it)))
                .store(output.dtype(), bytes),
        }
    }
}
