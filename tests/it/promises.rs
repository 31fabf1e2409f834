//! The pages that make promises name the tests that hold them, and the source is laid out as its page says.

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

#[test]
fn imports_point_down_the_table_of_modules() {
    let table = include_str!("../../docs/architecture.md").lines().filter(|line| line.starts_with("| `"));
    let rows: Vec<_> = table.map(|row| row.split('|').nth(1).unwrap()).collect();
    let level =
        |module: &str| rows.iter().position(|row| row.split(',').any(|it| it.trim_matches([' ', '`']) == module));
    let import = Regex::new(r"(?m)^[^/\n]*\bcrate::(\{|\w+)").unwrap();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for file in WalkDir::new(&source).into_iter().map(|entry| entry.unwrap().into_path()) {
        let module = Path::new(file.strip_prefix(&source).unwrap().iter().next().unwrap_or_default());
        let module = module.file_stem().unwrap_or_default().to_str().unwrap();
        if file.extension().is_none_or(|it| it != "rs")
            || ["lib", "main"].contains(&module)
            || file.ends_with("tests.rs")
        {
            continue;
        }
        let own = level(module).unwrap_or_else(|| panic!("`{module}` is not in the table"));
        let text = fs::read_to_string(&file).unwrap();
        for found in import.captures_iter(text.split("#[cfg(test)]\nmod tests {").next().unwrap()) {
            // The crate's root gives out `run` and what lies below it.
            let used = level(&found[1]).or(level("run")).unwrap();
            assert!(used > own || &found[1] == module, "{} imports `{}`", file.display(), &found[1]);
        }
    }
}
