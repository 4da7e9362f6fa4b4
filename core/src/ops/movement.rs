//! What the operators that rearrange one input have in common.

use crate::TensorInfo;
use crate::error::Result;
use crate::info::PerAxis;
use crate::plan::{Executor, Fusion};
use crate::reference::Position;

/// The three things that such an operator has to say.
pub(super) trait Movement {
    /// The output's shape for an input of this shape, or why there is none.
    fn shape(&self, input: &[usize]) -> Result<PerAxis<usize>>;

    /// Hands `executor` the copies.
    fn plan<E: Executor>(
        &self,
        input: &TensorInfo,
        output: &TensorInfo,
        executor: &mut E,
    ) -> Result<(), E::Error>;

    /// How it can share a pass.
    fn fusion(&self, _input: &[usize]) -> Fusion {
        Fusion::Alone
    }

    /// For the reference: which element of the input lands at `position`, or else what does.
    fn origin(&self, input: &[usize], position: Position) -> Result<Position, [u8; 8]>;
}

/// Defines the operator `$name` by the `Movement` `$rule`. It gets a private constructor, `of`.
macro_rules! movement {
    ($(#[$doc:meta])* $name:ident($rule:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct $name {
            input: [TensorInfo; 1],
            output: TensorInfo,
            rule: $rule,
        }

        const _: () = {
            use $crate::plan::Infos;
            use $crate::{Element, Operand, Operator, Outcome, View, check};

            impl $name {
                fn of(input: &TensorInfo, rule: $rule) -> Result<Self> {
                    Ok(Self { input: [input.clone()], output: input.dense_like(&rule.shape(input.shape())?)?, rule })
                }

                /// Runs on the CPU, on buffers laid out as configured.
                pub fn run<T: Element>(&self, input: &[T], output: &mut [T]) -> Result {
                    $crate::cpu::run_slices(self, &[input], output)
                }
            }

            impl Operator for $name {}

            impl $crate::operator::Rule for $name {
                const INFERS_OUTPUT: bool = true;

                configured!(input);

                fn check(&self, inputs: &dyn Infos, output: &TensorInfo) -> Result {
                    check::encoding(Operand::Output, output, inputs.info(0))?;
                    check::shape(Operand::Output, output.shape(), &self.rule.shape(inputs.info(0).shape())?)
                }

                fn lower<E: Executor>(&self, inputs: &dyn Infos, output: &TensorInfo, executor: &mut E) -> Result<(), E::Error> {
                    self.rule.plan(inputs.info(0), output, executor)
                }

                fn fusion(&self) -> $crate::plan::Fusion {
                    self.rule.fusion(self.input[0].shape())
                }

                fn reference(&self, inputs: &[View], output: &mut $crate::reference::Cells) -> Result<Outcome> {
                    output.set_each(|position, cell| match self.rule.origin(inputs[0].info.shape(), position) {
                        Ok(origin) => cell.copy_from_slice(inputs[0].at(&origin)),
                        Err(constant) => cell.copy_from_slice(&constant[..cell.len()]),
                    });
                    Ok(Outcome::default())
                }
            }
        };
    };
}
