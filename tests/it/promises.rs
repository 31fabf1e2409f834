//! The pages that make promises name the tests that hold them.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

const THREAT_MODEL: &str = include_str!("../../docs/threat-model.md");
const LIMITS: &str = include_str!("../../docs/limits.md");

/// Those that are not ignored.
fn tests() -> BTreeSet<String> {
    let test = Regex::new(r"(?m)^ *(#\[ignore.*\n *)?#\[(?:tokio::)?test.*\n *(?:async )?fn (\w+)").unwrap();
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut names = BTreeSet::new();
    for file in ["src", "tests"].into_iter().flat_map(|folder| WalkDir::new(root.join(folder))).map(Result::unwrap) {
        if file.path().extension().is_some_and(|extension| extension == "rs") {
            let source = fs::read_to_string(file.path()).unwrap();
            names.extend(test.captures_iter(&source).filter(|it| it.get(1).is_none()).map(|it| it[2].to_owned()));
        }
    }
    names
}

/// The rows of the page's table whose last column is `Test`.
fn promises(page: &str) -> impl Iterator<Item = &str> {
    page.lines().skip_while(|line| !line.ends_with("| Test |")).skip(2).take_while(|line| line.starts_with('|'))
}

#[test]
fn every_promise_names_tests_that_exist() {
    let tests = tests();
    for page in [THREAT_MODEL, LIMITS] {
        assert!(promises(page).next().is_some());
        for row in promises(page) {
            for name in row.rsplit('|').nth(1).unwrap().split(',').map(|name| name.trim_matches([' ', '`'])) {
                assert!(tests.contains(name), "there is no test `{name}`, which is named in:\n{row}");
            }
        }
    }
}

#[test]
fn every_limit_is_on_its_page() {
    let defaults: toml::Table = toml::from_str(include_str!("../../limits.toml")).unwrap();
    let keys = promises(LIMITS).flat_map(|row| row.split('|').nth(1).unwrap().split(','));
    let listed: BTreeSet<_> = keys.map(|key| key.trim_matches([' ', '`'])).collect();
    assert_eq!(listed, defaults.keys().map(String::as_str).collect());
}
