//! `gradebox validate`.

use crate::support::{Project, SAME};

const ROWS: &str = "id,want,output,hosted\nfirst,a,a,1.0\nsecond,a,b,1.0\n";

#[test]
fn a_sound_grader_draws_no_warning() {
    let project = Project::with(&[("g.json", SAME), ("rows.csv", ROWS)]);
    assert_eq!(project.run("validate g.json").stdout, "g.json loads: same\n");
    let run = project.run("validate g.json rows.csv");
    assert_eq!((run.code, &*run.stderr), (Some(0), ""));
}

#[test]
fn signs_of_a_broken_grader_are_warned_of() {
    let lenient = SAME.replace("\"eq\"", "\"ne\"").replace("item.want", "item.id");
    let project =
        Project::with(&[("lenient.json", &lenient), ("lost.json", &SAME.replace("want", "gone")), ("rows.csv", ROWS)]);
    assert_eq!(
        project.run("validate lenient.json rows.csv").stderr,
        "warning: every row scored the same, 1\nwarning: an empty answer passes on 2 of 2 rows, first at row 0\n"
    );
    let run = project.run("validate lost.json rows.csv");
    assert_eq!((run.code, &*run.stderr), (Some(3), "warning: every row erred\n"));
}

#[test]
fn a_syntax_error_is_reported_with_its_line() {
    let project = Project::with(&[("g.py", "import re\ndef grade(sample, item)\n    return 1\n")]);
    project.run("validate g.py").assert_refused("line 2");
}

#[test]
fn expected_scores_are_compared() {
    let project = Project::with(&[("g.json", SAME), ("rows.csv", ROWS)]);
    let run = project.run("validate g.json rows.csv --expect hosted");
    assert_eq!(run.code, Some(1));
    assert!(run.stdout.ends_with("row 1 (id second): expected 1, got 0\n1 of 2 rows matched `hosted`\n"), "{run:?}");
    assert_eq!(project.run("validate g.json rows.csv --expect hosted --tolerance 1").code, Some(0));
    project.run("validate g.json rows.csv --expect hostde").assert_refused("did you mean `hosted`?");
}

#[test]
fn expected_scores_come_as_spreadsheets_save_them() {
    let rows = "want;output;old\na;a;TRUE\na;b;False\na;a;1,0\na;b;0,000\na;a;100%\na;a;1,000\n";
    let run = Project::with(&[("g.json", SAME), ("rows.csv", rows)]).run("validate g.json rows.csv --expect old");
    assert!(
        run.stdout.ends_with("`old` is `1,000`, which is not a score, got 1\n5 of 6 rows matched `old`\n"),
        "{run:?}"
    );
}

#[test]
fn the_empty_answer_is_empty_in_the_item_too() {
    let project = Project::with(&[("g.json", &SAME.replace("sample.output_text", "item.output")), ("rows.csv", ROWS)]);
    assert_eq!(project.run("validate g.json rows.csv").stderr, "");
}
