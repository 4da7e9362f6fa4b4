//! What clang makes of the sources. It stands in for Arm's compiler, which is built on it.

extern crate std;

use crate::launch::stages::Outline;
use crate::params::LAYOUTS;
use crate::program::{self, Program};
use clops_core::DType::{F16, F32};
use clops_core::Function;
use clops_core::plan::{Action, Conversion, Recipe, Stage, Supply};
use std::io::Write;
use std::prelude::rust_2024::*;
use std::process::{Command, Stdio};
use std::{format, vec};

/// Compiles `program` with some text before and after its sources, and returns what clang prints.
fn clang(program: &Program, [prelude, ending]: [&str; 2], flags: &[&str]) -> String {
    let mut clang = Command::new("clang")
        .args(["-x", "cl", "-target", "spir64", "-"])
        .args(program.options_on(256, false).concat().split_whitespace())
        .args(flags)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("these tests need clang");
    let source = [prelude, &program.sources.concat(), ending].concat();
    clang.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    let output = clang.wait_with_output().unwrap();
    assert!(
        output.status.success(),
        "{}: {}",
        program.name,
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn each_struct_is_laid_out_as_its_twin() {
    let mut unseen: Vec<_> = LAYOUTS.iter().map(|layout| layout.0).collect();
    for program in program::ALL {
        let mut assertions = String::new();
        let mut assert = |claim: String| assertions += &format!("_Static_assert({claim}, \"\");\n");
        for (name, size, fields) in LAYOUTS {
            if !program.sources.concat().contains(&format!("}} {name};")) {
                continue;
            }
            unseen.retain(|other| other != name);
            assert(format!("sizeof({name}) == {size}"));
            for (field, offset, rust_type) in *fields {
                let field = field.trim_start_matches("r#");
                assert(format!("__builtin_offsetof({name}, {field}) == {offset}"));
                let (element, index) = match rust_type.strip_prefix('[') {
                    Some(array) => (array.split(';').next().unwrap(), "[0]"),
                    None => (*rust_type, ""),
                };
                let element = element.replace("u32", "uint").replace("f32", "float");
                assert(format!(
                    "_Generic((({name} *)0)->{field}{index}, {element}: 1, default: 0)"
                ));
            }
        }
        clang(program, ["", &assertions], &["-fsyntax-only"]);
    }
    assert_eq!(unseen, [""; 0]);
}

/// Mali pays for a call, and keeps in memory whatever is left on the stack or indexed at run time.
#[test]
fn no_call_no_stack_and_no_rolled_loop_is_left() {
    let stages = [
        Stage::new(Action::Take, F32, Supply::Input(0)),
        Stage::new(Action::Save(0), F32, Supply::Nothing),
        Stage::new(Action::Call(Function::Div), F32, Supply::Input(1)),
        Stage::new(Action::Call(Function::Mul), F32, Supply::Saved(0)),
        Stage::new(Action::Convert(Conversion::Cast, F16), F32, Supply::Nothing),
    ];
    let own = Program::prelude(Outline(&Recipe::plain(&stages, 2, F16)), false, true).to_string();
    let mut flaws = vec![];
    for (program, prelude) in
        program::ALL.iter().map(|&it| (it, "")).chain([(&program::PASS, &own[..])])
    {
        let code = clang(program, [prelude, ""], &["-O2", "-S", "-emit-llvm", "-o", "-"]);
        let mut function = "";
        for line in code.lines() {
            if line.starts_with("define") {
                function = line.split(['@', '(']).nth(1).unwrap();
            }
            let is_helper = line.starts_with("define") && !line.contains("spir_kernel");
            if is_helper || line.contains("= alloca") || line.contains("llvm.loop.unroll.full") {
                flaws.push(format!(
                    "{}, {function}: {}",
                    program.name,
                    &line[..line.len().min(70)]
                ));
            }
        }
        assert_eq!(code.matches("spir_kernel void @").count(), program.kernels.len());
    }
    assert!(flaws.is_empty(), "{} flaws:\n{}", flaws.len(), flaws.join("\n"));
}
