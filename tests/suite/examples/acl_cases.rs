//! Holds clops against the shapes and verdicts of Arm Compute Library's tests, given as a JSON file.
//!
//! That library lists extents innermost first, and its `use_inverted_axis` is our default numbering.

use anyhow::{Context, Result, bail, ensure};
use clops_core::*;
use clops_harness::random::Random;
use clops_harness::{Backend, Case, HostTensor};
use clops_pipeline::Op;
use clops_tests::device;
use serde_json::Value;

/// The verdicts that differ on purpose: the operator, that library's reason to refuse, and ours to accept.
const CHANGED: &[(&str, &str, &str)] =
    &[("reverse", "more than 4 axes", "the axes tensor may have up to 32 entries")];

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn shape(value: &Value) -> Vec<usize> {
    items(value).iter().rev().filter_map(Value::as_u64).map(|extent| extent as usize).collect()
}

/// The types that clops lacks move as integers of the same width.
fn dtype(name: &Value) -> DType {
    let name = match name.as_str().unwrap_or_default() {
        "QASYMM8" => "qu8".into(),
        "QASYMM8_SIGNED" => "qi8".into(),
        "QSYMM8" | "QSYMM8_PER_CHANNEL" => "i8".into(),
        "QSYMM16" => "i16".into(),
        "QASYMM16" => "u16".into(),
        "SIZET" => "u64".into(),
        "BFLOAT16" => "bf16".into(),
        name => name.to_lowercase().replace('s', "i"),
    };
    *DType::ALL
        .iter()
        .find(|dtype| dtype.name() == name)
        .unwrap_or_else(|| panic!("unknown type {name}"))
}

fn reduction(name: &Value) -> Reduction {
    let is_named = |reduction: &&Reduction| {
        name.as_str().is_some_and(|name| name.eq_ignore_ascii_case(reduction.name()))
    };
    *Reduction::ALL.iter().find(is_named).unwrap_or_else(|| panic!("unknown function {name}"))
}

fn info(tensor: &Value) -> Result<TensorInfo, Error> {
    TensorInfo::new(dtype(&tensor["type"]), &shape(&tensor["shape"]))
}

fn order(inverted: &Value) -> AxisOrder {
    if inverted == true { AxisOrder::OutermostFirst } else { AxisOrder::InnermostFirst }
}

fn validate(operator: &str, case: &Value) -> Result<(), Error> {
    let dst = info(&case["dst"])?;
    match operator {
        "floor" => Floor::new(&info(&case["src"])?)?.with_output(&dst).map(drop),
        "reverse" => ReverseBy::with_axis_order(
            &info(&case["src"])?,
            &info(&case["axis"])?,
            order(&case["inverted"]),
        )?
        .with_output(&dst)
        .map(drop),
        "concat" => {
            let inputs = items(&case["inputs"]).iter().map(info).collect::<Result<Vec<_>, _>>()?;
            Concat::with_axis_order(inputs, 0, AxisOrder::InnermostFirst)?
                .with_output(&dst)
                .map(drop)
        }
        _ => {
            let [src, indices, updates] =
                ["src", "indices", "updates"].map(|name| info(&case[name]));
            Scatter::new(&src?, &indices?, &updates?, reduction(&case["function"]))?
                .with_output(&dst)
                .map(drop)
        }
    }
}

fn check_verdicts(file: &Value) -> Result<usize> {
    let (mut count, mut changed) = (0, 0);
    for operator in ["scatter", "reverse", "concat", "floor"] {
        for case in items(&file[operator]["validate"]) {
            let (ours, change) = (
                validate(operator, case),
                CHANGED.iter().find(|(name, why, _)| *name == operator && case["why"] == *why),
            );
            ensure!(
                ours.is_ok() == (case["valid"] == true || change.is_some()),
                "{operator}: {case} gave {ours:?}"
            );
            if let Some((_, theirs, reason)) = change {
                println!("changed on purpose: {operator} accepts \"{theirs}\": {reason}");
                changed += 1;
            }
            count += 1;
        }
    }
    ensure!(changed == CHANGED.len(), "a verdict that is listed as changed is not in the file");

    let rule = &file["reverse"]["validate_types"];
    let types: Vec<_> =
        [&rule["types"], &rule["aarch64_only"]].into_iter().flat_map(items).map(dtype).collect();
    for axis_type in items(&rule["axis_types"]) {
        for (&from, &to) in types.iter().flat_map(|from| types.iter().map(move |to| (from, to))) {
            let [src, dst] = [from, to].map(|dtype| TensorInfo::new(dtype, &shape(&rule["shape"])));
            let ours = ReverseBy::new(
                &src?,
                &TensorInfo::new(dtype(axis_type), &shape(&rule["axis_shape"]))?,
            )?
            .with_output(&dst?);
            ensure!(ours.is_ok() == (from == to), "reverse from {from} to {to} gave {ours:?}");
            count += 1;
        }
    }
    let inferred = &file["concat"]["auto_init"];
    let inputs = items(&inferred["inputs"]).iter().map(info).collect::<Result<Vec<_>, _>>()?;
    ensure!(
        *Concat::new(inputs, -1)?.output() == info(&inferred["derived_dst"])?,
        "concat infers another output"
    );
    Ok(count + 1)
}

struct Runner {
    random: Random,
    backends: [Backend; 2],
    count: usize,
}

impl Runner {
    /// Runs on random data. `given` replaces one input.
    fn run(&mut self, op: impl Op, given: Option<(usize, HostTensor)>) -> Result<()> {
        let (inputs, output) = (op.inputs(), op.output());
        let mut tensors: Vec<_> =
            inputs.iter().chain([output]).map(|info| self.random.bits(info, 5)).collect();
        for tensor in &mut tensors {
            self.random.overwrite(tensor, |random| Some(random.rng.f64() * 20.0 - 10.0));
        }
        given.into_iter().for_each(|(input, tensor)| tensors[input] = tensor);
        let case = Case { outputs: tensors.split_off(inputs.len()), ..Case::new(op, tensors) };
        self.count += 1;
        self.backends.iter().try_for_each(|backend| case.verify(backend))
    }

    fn scatter(&mut self, run: &Value, shapes: &Value, dtype: DType) -> Result<()> {
        let (dst, updates) = (
            TensorInfo::new(dtype, &shape(&shapes["dst"]))?,
            TensorInfo::new(dtype, &shape(&shapes["updates"]))?,
        );
        let (tuples, bound) =
            (shape(&shapes["indices"]), dst.shape().iter().min().map_or(0, |extent| extent + 2));
        for (function, in_place) in items(&run["functions"])
            .iter()
            .flat_map(|f| items(&run["in_place"]).iter().map(move |p| (f, p)))
        {
            let components: Vec<_> =
                (0..tuples.iter().product()).map(|_| self.random.below(bound) as i32).collect();
            let indices = HostTensor::of(&tuples, &components)?;
            let start = if in_place == true {
                Scatter::in_place
            } else if run["zero_init"] == true {
                Scatter::into_zeros
            } else {
                Scatter::new
            };
            let op = start(&dst, &indices.info, &updates, reduction(function))
                .with_context(|| shapes.to_string())?;
            let input = op.inputs().len() - 2;
            self.run(op, Some((input, indices)))?;
        }
        Ok(())
    }

    fn reverse(&mut self, run: &Value, input: &TensorInfo) -> Result<()> {
        for (len, inverted) in shape(&run["axis_lengths"])
            .into_iter()
            .flat_map(|len| items(&run["inverted"]).iter().map(move |i| (len, i)))
        {
            for negative in items(&run["negative_axes"]) {
                let back = if negative == true { input.rank() as i32 } else { 0 };
                let axes: Vec<_> = self.random.permutation(input.rank())[..len]
                    .iter()
                    .map(|&axis| axis as i32 - back)
                    .collect();
                let axes = HostTensor::of(&[len], &axes)?;
                self.run(
                    ReverseBy::with_axis_order(input, &axes.info, order(inverted))?,
                    Some((1, axes)),
                )?;
            }
        }
        Ok(())
    }

    fn concat(&mut self, base: &TensorInfo) -> Result<()> {
        let (last, mut inputs) = (base.rank() - 1, Vec::new());
        for _ in 0..2 + self.random.below(7) {
            let mut shape = base.shape().to_vec();
            shape[last] -= self.random.below(2) * self.random.below(shape[last] / 2 + 1);
            let (input, quant) = (
                TensorInfo::new(base.dtype(), &shape)?,
                Quant::new(1.0 / 255.0, self.random.below(21) as i32)?,
            );
            inputs.push(if base.dtype().is_quantized() { input.with_quant(quant)? } else { input });
        }
        self.run(Concat::with_axis_order(inputs, 0, AxisOrder::InnermostFirst)?, None)
    }

    fn all(&mut self, file: &Value) -> Result<()> {
        for (operator, list) in
            [("scatter", ""), ("reverse", "shapes"), ("concat", "base_shapes"), ("floor", "shapes")]
        {
            let before = self.count;
            for run in items(&file[operator]["runs"]) {
                let dataset = run["dataset"]
                    .as_str()
                    .map_or(&run[list], |name| &file[operator]["datasets"][name]);
                for (shapes, dtype) in items(dataset).iter().flat_map(|shapes| {
                    items(&run["types"]).iter().map(move |name| (shapes, dtype(name)))
                }) {
                    let input = TensorInfo::new(dtype, &shape(shapes))?;
                    match operator {
                        "scatter" => self.scatter(run, shapes, dtype)?,
                        "reverse" => self.reverse(run, &input)?,
                        "concat" => self.concat(&input)?,
                        _ => self.run(Floor::new(&input)?, None)?,
                    }
                }
            }
            ensure!(self.count > before, "the file has no runs of {operator}");
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let Some(path) = std::env::args_os().nth(1) else { bail!("usage: acl_cases FILE") };
    let file: Value = serde_json::from_slice(&std::fs::read(path)?)?;
    let verdicts = check_verdicts(&file)?;
    let mut runner = Runner {
        random: Random::new(0, 0),
        backends: [Backend::Cpu(1), Backend::OpenCl(device())],
        count: 0,
    };
    runner.all(&file)?;
    println!(
        "{verdicts} verdicts hold, and {} runs match the reference on the CPU and on OpenCL",
        runner.count
    );
    Ok(())
}
