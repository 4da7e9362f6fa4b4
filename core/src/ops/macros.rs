//! Declares an operator's struct, and its commonest way to run.

/// Declares a struct with the fields `inputs` and `outputs`, of so many descriptors, besides its own.
///
/// Its private constructor `of` takes the inputs, the outputs' types, and the fields. The rule gives the shapes.
macro_rules! operator {
    ($(#[$doc:meta])* pub struct $name:ident($inputs:literal => $outputs:literal) { $($field:ident: $type:ty),* $(,)? }) => {
        operator!($(#[$doc])* pub struct $name([TensorInfo; $inputs] => $outputs) { $($field: $type),* });

        impl $name {
            #[inline(always)]
            fn of(inputs: [&TensorInfo; $inputs], types: [&TensorInfo; $outputs], $($field: $type),*) -> Result<Self> {
                Self { inputs: inputs.map(Clone::clone), outputs: types.map(Clone::clone), $($field),* }.inferred()
            }
        }
    };
    ($(#[$doc:meta])* pub struct $name:ident $(<$list:ident>)? ($inputs:ty => $outputs:literal) { $($field:ident: $type:ty),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct $name $(<$list>)? {
            inputs: $inputs,
            outputs: [TensorInfo; $outputs],
            $($field: $type,)*
        }

        impl $(<$list: AsRef<[TensorInfo]>>)? $name $(<$list>)? {
            /// With dense outputs of the shapes that the rule gives.
            #[inline(always)]
            #[allow(dead_code)]
            fn inferred(mut self) -> Result<Self> {
                for output in 0..$outputs {
                    self.outputs[output] = self.outputs[output].dense_like(&self.shape(&self.inputs(), output)?)?;
                }
                Ok(self)
            }
        }

        // SAFETY: each operator plans from the descriptors of its run alone, once it has checked them.
        #[allow(unsafe_code)]
        unsafe impl $(<$list: AsRef<[TensorInfo]>>)? crate::rule::Described for $name $(<$list>)? {
            #[inline(always)]
            fn descriptors(&self) -> [&[TensorInfo]; 2] {
                [self.inputs.as_ref(), &self.outputs]
            }

            fn descriptors_mut(&mut self, _: crate::rule::Checked) -> [&mut [TensorInfo]; 2] {
                [operator!(@changeable self.inputs $(, $list)?), &mut self.outputs]
            }
        }
    };
    (@changeable $inputs:expr) => { $inputs.as_mut() };
    (@changeable $inputs:expr, $list:ident) => { &mut [] };
}

/// The method `run` of an operator with one input and one output.
macro_rules! run_on_slices {
    (<$($generic:ident),*> $input:ty => $output:ty) => {
        /// Runs on the CPU, on buffers laid out as configured.
        pub fn run<$($generic: Element),*>(&self, input: &[$input], output: &mut [$output]) -> Result {
            run::slices(self, &[input], output)
        }
    };
}

/// The lowering and the fusion of a rule that has a method `formula`.
macro_rules! by_formula {
    () => {
        fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
            self.formula().lower(run.inputs, run.output(), executor)
        }

        fn fusion(&self) -> Fusion {
            Fusion::Formula(self.formula())
        }
    };
}
