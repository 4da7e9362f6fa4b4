//! Holds clops against the shapes and verdicts of Arm Compute Library's tests, given as a JSON file.
//!
//! That library lists extents innermost first, and its `use_inverted_axis` is our default numbering.

use anyhow::{Context, Result, bail, ensure};
use clops_core::*;
use clops_harness::random::Random;
use clops_harness::{Backend, Case, HostTensor};
use clops_pipeline::Op;
use clops_tests::{device, known::row};
use serde_json::Value;

const OPERATORS: [&str; 4] = ["scatter", "reverse", "concat", "floor"];

/// The verdicts that differ on purpose: the operator, that library's reason to refuse, and ours to accept.
const CHANGED: &[(&str, &str, &str)] =
    &[("reverse", "more than 4 axes", "the axes tensor may have up to 32 entries")];

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Each item of one list with each of the other.
fn pairs<'a>(first: &'a Value, second: &'a Value) -> impl Iterator<Item = (&'a Value, &'a Value)> {
    items(first).iter().flat_map(|a| items(second).iter().map(move |b| (a, b)))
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
    *DType::ALL.iter().find(|dtype| dtype.name() == name).expect(&name)
}

fn reduction(name: &Value) -> Reduction {
    let name = name.as_str().unwrap_or_default().to_lowercase();
    *Reduction::ALL.iter().find(|reduction| reduction.name() == name).expect(&name)
}

fn info_of(name: &Value, extents: &Value) -> Result<TensorInfo, Error> {
    TensorInfo::new(dtype(name), &shape(extents))
}

fn info(tensor: &Value) -> Result<TensorInfo, Error> {
    info_of(&tensor["type"], &tensor["shape"])
}

fn infos(tensors: &Value) -> Result<Vec<TensorInfo>, Error> {
    items(tensors).iter().map(info).collect()
}

fn order(inverted: &Value) -> AxisOrder {
    if inverted == true { AxisOrder::OutermostFirst } else { AxisOrder::InnermostFirst }
}

fn validate(operator: &str, case: &Value) -> Result<(), Error> {
    let (of, dst) = (|name| info(&case[name]), info(&case["dst"])?);
    match operator {
        "floor" => Floor::new(&of("src")?)?.with_output(&dst).map(drop),
        "reverse" => {
            let op =
                ReverseBy::with_axis_order(&of("src")?, &of("axis")?, order(&case["inverted"]));
            op?.with_output(&dst).map(drop)
        }
        "concat" => {
            let op = Concat::with_axis_order(infos(&case["inputs"])?, 0, AxisOrder::InnermostFirst);
            op?.with_output(&dst).map(drop)
        }
        _ => {
            let how = reduction(&case["function"]);
            let op = Scatter::new(&of("src")?, &of("indices")?, &of("updates")?, how);
            op?.with_output(&dst).map(drop)
        }
    }
}

fn check_verdicts(file: &Value) -> Result<usize> {
    let (mut count, mut changed) = (0, 0);
    for operator in OPERATORS {
        for case in items(&file[operator]["validate"]) {
            let ours = validate(operator, case);
            let change = CHANGED.iter().find(|it| it.0 == operator && case["why"] == it.1);
            let is_valid = case["valid"] == true || change.is_some();
            ensure!(ours.is_ok() == is_valid, "{operator}: {case} gave {ours:?}");
            if let Some((_, theirs, reason)) = change {
                println!("changed on purpose: {operator} accepts \"{theirs}\": {reason}");
                changed += 1;
            }
            count += 1;
        }
    }
    ensure!(changed == CHANGED.len(), "a verdict that is listed as changed is not in the file");

    let rule = &file["reverse"]["validate_types"];
    let types = Value::from([items(&rule["types"]), items(&rule["aarch64_only"])].concat());
    for axis_type in items(&rule["axis_types"]) {
        let axes = info_of(axis_type, &rule["axis_shape"])?;
        for (from, to) in pairs(&types, &types) {
            let (src, dst) = (info_of(from, &rule["shape"])?, info_of(to, &rule["shape"])?);
            let ours = ReverseBy::new(&src, &axes)?.with_output(&dst);
            ensure!(ours.is_ok() == (src == dst), "reverse from {from} to {to} gave {ours:?}");
            count += 1;
        }
    }
    let inferred = &file["concat"]["auto_init"];
    let concat = Concat::new(infos(&inferred["inputs"])?, -1)?;
    ensure!(*concat.output() == info(&inferred["derived_dst"])?, "concat infers another output");
    Ok(count + 1)
}

/// A case on random data.
fn case(random: &mut Random, op: impl Op) -> Case {
    let inputs = op.inputs().iter().map(|info| random.moderate(info, 5)).collect();
    Case { outputs: vec![random.moderate(op.output(), 5)], ..Case::new(op, inputs) }
}

fn scatters(random: &mut Random, run: &Value, shapes: &Value, name: &Value) -> Result<Vec<Case>> {
    let (dst, updates) = (info_of(name, &shapes["dst"])?, info_of(name, &shapes["updates"])?);
    let tuples = shape(&shapes["indices"]);
    let bound = dst.shape().iter().min().map_or(0, |extent| extent + 2);
    let each = |(function, in_place): (&Value, &Value)| {
        let components = (0..tuples.iter().product()).map(|_| random.below(bound) as i32);
        let indices = HostTensor::of(&tuples, &components.collect::<Vec<_>>())?;
        let start = match (in_place == true, run["zero_init"] == true) {
            (true, _) => Scatter::in_place,
            (false, true) => Scatter::into_zeros,
            (false, false) => Scatter::new,
        };
        let mut case = case(random, start(&dst, &indices.info, &updates, reduction(function))?);
        let last = case.inputs.len() - 1;
        case.inputs[last - 1] = indices;
        Ok(case)
    };
    pairs(&run["functions"], &run["in_place"]).map(each).collect()
}

fn reversals(random: &mut Random, run: &Value, input: &TensorInfo) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for len in shape(&run["axis_lengths"]) {
        for (inverted, negative) in pairs(&run["inverted"], &run["negative_axes"]) {
            let back = if negative == true { input.rank() as i32 } else { 0 };
            let axes = random.permutation(input.rank()).into_iter().map(|it| it as i32 - back);
            let axes = row(&axes.collect::<Vec<_>>()[..len]);
            let op = ReverseBy::with_axis_order(input, &axes.info, order(inverted))?;
            cases.push(case(random, op));
            cases.last_mut().unwrap().inputs[1] = axes;
        }
    }
    Ok(cases)
}

fn concat(random: &mut Random, base: &TensorInfo) -> Result<Case> {
    let (last, mut inputs) = (base.rank() - 1, Vec::new());
    for _ in 0..2 + random.below(7) {
        let mut shape = base.shape().to_vec();
        shape[last] -= random.below(2) * random.below(shape[last] / 2 + 1);
        let input = TensorInfo::new(base.dtype(), &shape)?;
        let quant = Quant::new(1.0 / 255.0, random.below(21) as i32)?;
        inputs.push(if base.dtype().is_quantized() { input.with_quant(quant)? } else { input });
    }
    Ok(case(random, Concat::with_axis_order(inputs, 0, AxisOrder::InnermostFirst)?))
}

fn check_runs(operator: &str, part: &Value) -> Result<usize> {
    let (random, mut count) = (&mut Random::new(0, 0), 0);
    for run in items(&part["runs"]) {
        let dataset = match operator {
            "scatter" => &part["datasets"][run["dataset"].as_str().unwrap_or_default()],
            "concat" => &run["base_shapes"],
            _ => &run["shapes"],
        };
        for (shapes, name) in pairs(dataset, &run["types"]) {
            let input = info_of(name, shapes)?;
            let cases = match operator {
                "scatter" => scatters(random, run, shapes, name).context(shapes.to_string())?,
                "reverse" => reversals(random, run, &input)?,
                "concat" => vec![concat(random, &input)?],
                _ => vec![case(random, Floor::new(&input)?)],
            };
            for backend in [Backend::Cpu(1), Backend::OpenCl(device())] {
                cases.iter().try_for_each(|case| case.verify(&backend))?;
            }
            count += cases.len();
        }
    }
    ensure!(count > 0, "the file has no runs of {operator}");
    Ok(count)
}

fn main() -> Result<()> {
    let Some(path) = std::env::args_os().nth(1) else { bail!("usage: acl_cases FILE") };
    let file: Value = serde_json::from_slice(&std::fs::read(path)?)?;
    let verdicts = check_verdicts(&file)?;
    let runs: usize = OPERATORS.iter().map(|&it| check_runs(it, &file[it])).sum::<Result<_>>()?;
    println!(
        "{verdicts} verdicts hold, and {runs} runs match the reference on the CPU and on OpenCL"
    );
    Ok(())
}
