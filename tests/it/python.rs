//! What a Python grader is given, what it may return, and how its faults are reported.

use serde_json::json;

use crate::snippets::check;
use crate::support::grade;

#[test]
fn numbers_are_scores_and_nothing_else_is() {
    let invalid = || json!("invalid_result");
    check(
        "",
        &[
            ("score = -2.5", json!(-2.5)),
            ("score = True", json!(1)),
            ("import fractions; score = fractions.Fraction(1, 4)", json!(0.25)),
            ("score = {'score': 3, 'reason': '\\ud800'}", json!(3)),
            ("score = None", invalid()),
            ("score = '1'", invalid()),
            ("score = 1j", invalid()),
            ("score = 10 ** 400", invalid()),
            ("score = float('nan')", invalid()),
            ("score = {'score': [1]}", invalid()),
        ],
    );
}

#[test]
fn a_row_reaches_the_grader_as_python_would_read_it() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut values: Vec<String> =
        ["NaN", "-Infinity", "1.0", "-0.0", "2147483648", "-2147483649", r#""\ud800é\u0000😀""#]
            .into_iter()
            .chain([r#"{"z": [], "a": {"": null}, "z": true}"#])
            .map(String::from)
            .collect();
    for len in (1..60).chain([2500, 4200]) {
        let digits: String = (1..len).map(|_| random.digit(10)).collect();
        values.push(format!("{}{}{digits}", if random.bool() { "-" } else { "" }, random.u8(1..=9)));
    }
    let rows: Vec<_> =
        values.iter().map(|value| format!(r#"{{"item": {{"value": {value}, "text": {}}}}}"#, json!(value))).collect();
    let grader = "import json\ndef grade(sample, item): return repr(item['value']) == repr(json.loads(item['text']))";
    grade("g.py", grader, &rows.join("\n")).assert_outcomes(&json!(vec![1; values.len()]));
}

#[test]
fn parameters_are_bound_by_name_and_else_by_position() {
    for signature in ["item, sample", "sample, item", "*, item, sample", "sample, item, extra=0"] {
        let grader = format!("def grade({signature}): return sample['output_text'] == item['want']");
        grade("g.py", &grader, r#"{"output": "a", "want": "a"}"#).assert_outcomes(&json!([1]));
    }
}

#[test]
fn a_traceback_names_the_users_file_and_line_and_nothing_of_ours() {
    let run = grade("mine.py", "def grade(sample, item):\n    return item['absent']\n", "{}");
    let message = run.results()[0]["error"]["message"].to_string();
    assert!(message.contains("mine.py\\\", line 2") && message.contains("KeyError"), "{message}");
    assert!(!message.contains("_gradebox"), "{message}");
}

#[test]
fn a_grader_that_cannot_load_is_refused_with_the_cause() {
    for (grader, cause) in [
        ("x = 1\ndef grade(:", "line 2"),
        ("def score(sample, item): pass", "grade(sample, item)"),
        ("def grade(sample): pass", "two arguments"),
        ("import not_installed", "not_installed"),
    ] {
        grade("g.py", grader, "{}").assert_refused(cause);
    }
}

#[test]
fn the_scientific_stack_imports() {
    let grader = "
def grade(sample, item):
    import numpy, pandas, scipy.stats, sklearn.metrics, sympy
    found = [numpy.mean([0, 1]), pandas.Series([0, 1]).mean(), scipy.stats.norm.cdf(0),
             sklearn.metrics.accuracy_score([0, 1], [0, 0]), float(sympy.sin(sympy.pi / 6))]
    return found == [0.5] * 5
";
    grade("g.py", grader, "{}").assert_outcomes(&json!([1]));
}

#[test]
fn asking_numpy_to_raise_spoils_only_rows_that_compute() {
    let grader = "
import numpy as np
HUGE = np.full(2, 1e308)
np.seterr(all='raise')
def grade(sample, item):
    if item['do'] == 'operator': return HUGE[0] * 10
    if item['do'] == 'call': return sum(HUGE)
    return len(item['do'].strip())
";
    let rows = ["operator", "call", "text"].map(|work| json!({"item": {"do": work}}).to_string());
    grade("g.py", grader, &rows.join("\n")).assert_outcomes(&json!(["unsupported", "unsupported", 4]));
}

#[test]
fn a_floating_point_trap_spoils_a_row_only_while_it_is_set() {
    let refused = || json!("unsupported");
    let cases = [
        ("with np.errstate(divide='raise'): np.log(0)", refused()),
        ("with np.errstate(divide='raise'): text = ' 1'.strip()\n    np.log(int(text) - 1)", json!(1)),
        ("before = np.seterr(all='raise')\n    np.seterr(**before)\n    np.log(0)", json!(1)),
        ("with warnings.catch_warnings(action='error'): np.log(0)", refused()),
        (
            "with warnings.catch_warnings():\n        warnings.simplefilter('error')\n        compile('1', '', 'eval')",
            json!(1),
        ),
        ("warnings.filterwarnings('error', category=UserWarning)\n    np.log(0)", json!(1)),
        ("warnings.simplefilter('error')\n    np.log(0)", refused()),
    ];
    let bodies = cases.iter().enumerate().map(|(number, (body, _))| format!("def case{number}():\n    {body}\n"));
    let grader = "import warnings, numpy as np\ndef grade(sample, item): return globals()[item['case']]() or 1\n";
    let rows: Vec<_> = (0..cases.len()).map(|number| json!({"case": format!("case{number}")}).to_string()).collect();
    grade("g.py", &bodies.fold(grader.to_owned(), |source, body| source + &body), &rows.join("\n"))
        .assert_outcomes(&cases.into_iter().map(|(_, outcome)| outcome).collect());
}
