//! A [`Formula`] is a `multi`'s `calculate_output`, parsed into [`Step`]s in postfix order so that
//! evaluating it never recurses.

use crate::suggest;

const MAX_NESTING: usize = 100;

#[derive(Clone, Copy)]
enum Step {
    Number(f64),
    Score(usize),
    Unary(fn(f64) -> f64),
    Binary(fn(f64, f64) -> f64),
}

/// The binary ones take any number of arguments.
const FUNCTIONS: [(&str, Step); 8] = [
    ("min", Step::Binary(f64::min)),
    ("max", Step::Binary(f64::max)),
    ("abs", Step::Unary(f64::abs)),
    ("floor", Step::Unary(f64::floor)),
    ("ceil", Step::Unary(f64::ceil)),
    ("exp", Step::Unary(f64::exp)),
    ("sqrt", Step::Unary(f64::sqrt)),
    ("log", Step::Unary(f64::ln)),
];

pub(super) struct Formula(Vec<Step>);

impl Formula {
    /// Parses a formula whose variables are `names`.
    pub(super) fn parse(text: &str, names: &[&str]) -> Result<Self, String> {
        let mut parser = Parser { text, rest: text, names, steps: Vec::new(), nesting: 0 };
        parser.sum()?;
        if !parser.rest.trim().is_empty() {
            return Err(parser.expected("an operator"));
        }
        Ok(Self(parser.steps))
    }

    /// The value for `scores`, in the order of the names. It is `None` if any step is not finite:
    /// `min(1, a / 0)` must not hide a division by zero.
    pub(super) fn evaluate(&self, scores: &[f64]) -> Option<f64> {
        let mut stack = Vec::with_capacity(8);
        for step in &self.0 {
            let value = match *step {
                Step::Number(number) => number,
                Step::Score(index) => *scores.get(index)?,
                Step::Unary(function) => function(stack.pop()?),
                Step::Binary(function) => {
                    let right = stack.pop()?;
                    function(stack.pop()?, right)
                }
            };
            stack.push(value.is_finite().then_some(value)?);
        }
        stack.pop()
    }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    names: &'a [&'a str],
    steps: Vec<Step>,
    nesting: usize,
}

type Parsed = Result<(), String>;

fn in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> String {
        let column = self.text[..self.text.len() - self.rest.len()].chars().count() + 1;
        match self.rest.chars().next() {
            Some(found) => format!("expected {what} at character {column}, found `{found}`"),
            None => format!("expected {what} at the end of the formula"),
        }
    }

    fn then(&mut self, operand: fn(&mut Self) -> Parsed, step: Step) -> Parsed {
        operand(self)?;
        self.steps.push(step);
        Ok(())
    }

    fn sum(&mut self) -> Parsed {
        self.product()?;
        loop {
            if self.eat("+") {
                self.then(Self::product, Step::Binary(|a, b| a + b))?;
            } else if self.eat("-") {
                self.then(Self::product, Step::Binary(|a, b| a - b))?;
            } else {
                return Ok(());
            }
        }
    }

    fn product(&mut self) -> Parsed {
        self.signed_power()?;
        loop {
            if self.eat("*") {
                self.then(Self::signed_power, Step::Binary(|a, b| a * b))?;
            } else if self.eat("/") {
                self.then(Self::signed_power, Step::Binary(|a, b| a / b))?;
            } else {
                return Ok(());
            }
        }
    }

    /// Every recursion passes through here.
    fn signed_power(&mut self) -> Parsed {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(format!("the formula nests deeper than {MAX_NESTING} levels"));
        }
        if self.eat("-") {
            self.then(Self::signed_power, Step::Unary(|a| -a))?;
        } else if self.eat("+") {
            self.signed_power()?;
        } else {
            self.atom()?;
            if self.eat("^") || self.eat("**") {
                self.then(Self::signed_power, Step::Binary(f64::powf))?;
            }
        }
        self.nesting -= 1;
        Ok(())
    }

    fn atom(&mut self) -> Parsed {
        if self.eat("(") {
            self.sum()?;
            return self.close();
        }
        let (word, rest) = self.rest.split_at(self.rest.find(|c| !in_name(c)).unwrap_or(self.rest.len()));
        let numeric = self.rest.starts_with(|c: char| c.is_ascii_digit() || c == '.');
        if numeric && (word.parse::<f64>().is_ok() || !self.names.contains(&word)) {
            return self.number();
        }
        if word.is_empty() {
            return Err(self.expected("a number, a grader's key or `(`"));
        }
        self.rest = rest;
        if self.eat("(") {
            return self.call(word);
        }
        let index = self.names.iter().position(|name| *name == word).ok_or_else(|| {
            let hint = match self.names.iter().find(|name| name.starts_with(word) && !name.chars().all(in_name)) {
                Some(name) => format!("rename `{name}`: a key may hold only letters, digits and `_`"),
                None => suggest::hint(word, self.names),
            };
            format!("`{word}` is not a key of `graders`\nhint: {hint}")
        })?;
        self.steps.push(Step::Score(index));
        Ok(())
    }

    fn number(&mut self) -> Parsed {
        let mut previous = ' ';
        let ends = |next: char| {
            let after_exponent = matches!(std::mem::replace(&mut previous, next), 'e' | 'E');
            !(in_name(next) || next == '.' || (after_exponent && matches!(next, '+' | '-')))
        };
        let (literal, rest) = self.rest.split_at(self.rest.find(ends).unwrap_or(self.rest.len()));
        let number = literal.parse().ok().filter(|number: &f64| number.is_finite());
        self.steps.push(Step::Number(number.ok_or_else(|| format!("`{literal}` is not a number"))?));
        self.rest = rest;
        Ok(())
    }

    fn call(&mut self, name: &str) -> Parsed {
        let Some(&(_, step)) = FUNCTIONS.iter().find(|(known, _)| *known == name) else {
            let hint = suggest::hint(name, &FUNCTIONS.map(|(known, _)| known));
            return Err(format!("unknown function `{name}`\nhint: {hint}"));
        };
        self.sum()?;
        if let Step::Binary(_) = step {
            while self.eat(",") {
                self.then(Self::sum, step)?;
            }
        } else if self.eat(",") {
            return Err(format!("`{name}` takes one argument"));
        } else {
            self.steps.push(step);
        }
        self.close()
    }

    fn close(&mut self) -> Parsed {
        if self.eat(")") { Ok(()) } else { Err(self.expected("`)`")) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(text: &str) -> Result<Option<f64>, String> {
        Ok(Formula::parse(text, &["a", "b"])?.evaluate(&[3.0, 2.0]))
    }

    #[test]
    fn follows_the_usual_precedence() {
        for (text, expected) in [
            ("a + b * 2 - 1 / 4", 6.75),
            ("a - b - 1", 0.0),
            ("b ^ a ^ b", 512.0),
            ("-a ^ b", -9.0),
            ("b ** -1", 0.5),
            ("min(a, b, 5) + max(a) + floor(a / b) + sqrt(16)", 10.0),
            ("25e-2 * (a + .5e+1) ", 2.0),
        ] {
            assert_eq!(value(text), Ok(Some(expected)), "{text}");
        }
    }

    #[test]
    fn no_step_may_be_infinite_or_undefined() {
        for text in ["a / 0", "min(1, a / 0)", "max(0, sqrt(-a))", "log(0)", "1 / exp(1000)"] {
            assert_eq!(value(text), Ok(None), "{text}");
        }
    }

    #[test]
    fn mistakes_are_named() {
        for (text, problem) in [
            ("(a + b", "expected `)` at the end"),
            ("a b", "character 3"),
            ("a + bonus", "`bonus` is not a key"),
            ("sqr(a)", "did you mean `sqrt`"),
            ("abs(a, b)", "one argument"),
            (&"(".repeat(100_000), "nests deeper"),
        ] {
            assert!(value(text).unwrap_err().contains(problem), "{problem}");
        }
    }

    #[test]
    fn whatever_parses_leaves_exactly_one_value() {
        let tokens = ["a", "b", "2", ".", "e", "+", "-", "*", "/", "^", "(", ")", ",", "min(", "abs(", " ", "é"];
        let mut rng = fastrand::Rng::with_seed(2);
        let mut parsed = 0;
        for _ in 0..20_000 {
            let text: String = (0..rng.usize(..8)).map(|_| rng.choice(tokens).unwrap()).collect();
            if let Ok(Formula(steps)) = Formula::parse(&text, &["a", "b"]) {
                let growth = |step: &Step| match step {
                    Step::Number(_) | Step::Score(_) => 1,
                    Step::Unary(_) => 0,
                    Step::Binary(_) => -1,
                };
                assert_eq!(steps.iter().map(growth).sum::<i32>(), 1, "{text}");
                parsed += 1;
            }
        }
        assert!(parsed > 100);
    }
}
