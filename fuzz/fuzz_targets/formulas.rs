//! A `multi`'s formula: as any text, and as a tree whose value is known.

#![no_main]

use gradebox::outcome::ErrorKind;
use gradebox_fuzz::{grade, kind, load, row};
use libfuzzer_sys::arbitrary::{Result, Unstructured};
use libfuzzer_sys::fuzz_target;
use serde_json::json;

fuzz_target!(|data: &[u8]| {
    if let Ok(text) = str::from_utf8(data) {
        check_text(text);
    }
    if let Ok(term) = term(&mut Unstructured::new(data), 6) {
        assert_eq!(evaluate(&term.text), Ok(term.value), "{}", term.text);
    }
});

/// The score when `a` is 1 and `b` is 0, or why the formula is refused.
fn evaluate(formula: &str) -> Result<Option<f64>, String> {
    let part = |operation| json!({"type": "string_check", "input": "x", "reference": "x", "operation": operation});
    let config = json!({"type": "multi", "graders": {"a": part("eq"), "b": part("ne")}, "calculate_output": formula});
    let result = grade(&load(config).map_err(|error| error.to_string())?, &row(json!({"output": ""})));
    assert!(matches!(kind(&result), None | Some(ErrorKind::Formula)), "{result:?}");
    Ok(result.score)
}

fn check_text(text: &str) {
    match evaluate(text) {
        Ok(value) => match evaluate(&format!("-({text})")) {
            Ok(negated) => assert_eq!(negated, value.map(|value| -value)),
            Err(refusal) => assert!(refusal.contains("nests deeper"), "{refusal}"),
        },
        Err(refusal) => assert!(refusal.len() < 2 * text.len() + 300, "{refusal}"),
    }
}

/// How tightly a term holds together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Sum,
    Product,
    Sign,
    Atom,
}

struct Term {
    text: String,
    binding: Binding,
    /// `None` if any step is not finite.
    value: Option<f64>,
}

impl Term {
    fn new(text: String, binding: Binding, value: Option<f64>) -> Self {
        Self { text, binding, value: value.filter(|value| value.is_finite()) }
    }

    /// With brackets only where precedence needs them.
    fn operand(&self, needed: Binding) -> String {
        if self.binding < needed { format!("({})", self.text) } else { self.text.clone() }
    }
}

type Unary = fn(f64) -> f64;
type Binary = fn(f64, f64) -> f64;

const UNARY: [(&str, Unary); 6] = [
    ("abs", f64::abs),
    ("floor", f64::floor),
    ("ceil", f64::ceil),
    ("exp", f64::exp),
    ("sqrt", f64::sqrt),
    ("log", f64::ln),
];
const BINARY: [(&str, Binary); 2] = [("min", f64::min), ("max", f64::max)];
/// With the bindings of the whole, of its left side and of its right.
const OPERATORS: [(&str, Binary, [Binding; 3]); 6] = [
    ("+", |a, b| a + b, [Binding::Sum, Binding::Sum, Binding::Product]),
    ("-", |a, b| a - b, [Binding::Sum, Binding::Sum, Binding::Product]),
    (" * ", |a, b| a * b, [Binding::Product, Binding::Product, Binding::Sign]),
    ("/", |a, b| a / b, [Binding::Product, Binding::Product, Binding::Sign]),
    ("^", f64::powf, [Binding::Sign, Binding::Atom, Binding::Sign]),
    (" ** ", f64::powf, [Binding::Sign, Binding::Atom, Binding::Sign]),
];

fn term(input: &mut Unstructured, depth: usize) -> Result<Term> {
    let both = |left: &Term, right: &Term, apply: Binary| Some(apply(left.value?, right.value?));
    Ok(match input.int_in_range(0..=if depth == 0 { 1 } else { 7 })? {
        0 => {
            let &(name, score) = input.choose(&[("a", 1.0), ("b", 0.0)])?;
            Term::new(name.into(), Binding::Atom, Some(score))
        }
        1 => {
            let number = f64::from(input.arbitrary::<u8>()?) * input.choose(&[1.0, 0.25, 1e-9, 1e300])?;
            Term::new(format!("{number:?}"), Binding::Atom, Some(number))
        }
        2 => {
            let inner = term(input, depth - 1)?;
            Term::new(format!("-{}", inner.operand(Binding::Sign)), Binding::Sign, inner.value.map(|value| -value))
        }
        3 => {
            let (&(name, apply), inner) = (input.choose(&UNARY)?, term(input, depth - 1)?);
            Term::new(format!("{name}({})", inner.text), Binding::Atom, inner.value.map(apply))
        }
        4 => {
            let (&(name, apply), left, right) =
                (input.choose(&BINARY)?, term(input, depth - 1)?, term(input, depth - 1)?);
            Term::new(format!("{name}({}, {})", left.text, right.text), Binding::Atom, both(&left, &right, apply))
        }
        _ => {
            let &(sign, apply, [whole, before, after]) = input.choose(&OPERATORS)?;
            let (left, right) = (term(input, depth - 1)?, term(input, depth - 1)?);
            Term::new([&left.operand(before), sign, &right.operand(after)].concat(), whole, both(&left, &right, apply))
        }
    })
}
