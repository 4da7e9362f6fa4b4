use crate::conversion::Value;
use crate::error::{Error, Operand, Result};
use crate::info::PerAxis;
use crate::operator::Rule;
use crate::plan::{Action, Formula, Infos, Supply};
use crate::reference::{Cells, Position, joined};
use crate::{DType, Element, Function, Operator, Outcome, TensorInfo, View, check, cpu};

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
#[derive(Clone, Debug)]
pub struct Elementwise {
    inputs: heapless::Vec<TensorInfo, 3>,
    output: TensorInfo,
    function: Function,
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
        let shape = common_shape(&&inputs[..])?;
        let output = match function.verdicts() {
            Some(_) => TensorInfo::new(DType::Bool, &shape)?,
            None => model.dense_like(&shape)?,
        };
        Ok(Self { inputs, output, function })
    }

    /// The function.
    pub fn function(&self) -> Function {
        self.function
    }

    /// Runs on the CPU, on buffers laid out as configured. A `Where` on another type than bytes
    /// takes [`run_views`](Operator::run_views).
    pub fn run<T: Element, U: Element>(&self, inputs: &[&[T]], output: &mut [U]) -> Result {
        cpu::run_slices(self, inputs, output)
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

fn common_shape(inputs: &dyn Infos) -> Result<PerAxis<usize>> {
    let shapes = || (0..inputs.count()).map(|input| inputs.info(input).shape());
    let rank = shapes().map(<[_]>::len).max().unwrap_or(0);
    let mut common: PerAxis<_> = core::iter::repeat_n(1, rank).collect();
    for shape in shapes() {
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

fn broadcast_at<'a>(input: &'a View, position: &Position, rank: usize) -> &'a [u8] {
    let mut own = joined(&position[rank - input.info.rank()..], &[]);
    own.iter_mut().zip(input.info.shape()).for_each(|(index, extent)| *index %= extent);
    input.at(&own)
}

impl Operator for Elementwise {}

impl Rule for Elementwise {
    configured!(inputs);
    by_formula!();

    fn check(&self, inputs: &dyn Infos, output: &TensorInfo) -> Result {
        check::encoding(Operand::Output, output, &self.output)?;
        check::shape(Operand::Output, output.shape(), &common_shape(inputs)?)
    }

    fn reference(&self, inputs: &[View], output: &mut Cells) -> Result<Outcome> {
        let (rank, from, to) = (output.info.rank(), inputs[0].info.dtype(), output.info.dtype());
        output.set_each(|position, cell| {
            let cells =
                [0, 1, 2].map(|input| broadcast_at(&inputs[input % inputs.len()], &position, rank));
            match self.function {
                Function::Where => cell.copy_from_slice(cells[if cells[0] != [0] { 1 } else { 2 }]),
                function => {
                    function.define(from, cells.map(|cell| Value::load(from, cell))).store(to, cell)
                }
            }
        });
        Ok(Outcome::default())
    }
}
