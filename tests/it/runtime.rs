//! `gradebox runtime`, in homes of the tests' own and with wheels that they build. None needs the network.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::json;
use zip::write::SimpleFileOptions;

use crate::support::{Project, Run};

/// The usual cache, filled. Compiling the interpreter again would take a minute.
static CACHE: LazyLock<PathBuf> = LazyLock::new(|| {
    let project = Project::with(&[]);
    assert_eq!(project.run("runtime install").code, Some(0));
    project.run("runtime list").stdout.lines().find_map(|line| line.strip_prefix("Cache: ")).unwrap().into()
});

/// A project with its own `home`, and a folder of `wheels`.
pub(crate) struct Home(pub Project);

impl Home {
    fn empty() -> Self {
        let project = Project::with(&[("row.jsonl", r#"{"item": {}}"#)]);
        for folder in ["home", "wheels"] {
            fs::create_dir(project.path(folder)).unwrap();
        }
        Self(project)
    }

    pub(crate) fn sharing_the_cache() -> Self {
        let home = Self::empty();
        symlink(&*CACHE, home.0.path("home/cache")).unwrap();
        home
    }

    /// With no layers yet, and none of what is fetched on first use.
    fn newly_installed() -> Self {
        let home = Self::empty();
        fs::create_dir(home.0.path("home/cache")).unwrap();
        for entry in fs::read_dir(&*CACHE).unwrap().flatten() {
            let name = entry.file_name().into_string().unwrap();
            if name.starts_with("interpreter-") || name.starts_with("packages-") {
                symlink(entry.path(), home.0.path(&format!("home/cache/{name}"))).unwrap();
            }
        }
        home
    }

    /// pip, if it is used, sees only `wheels`.
    fn command(&self, args: &str) -> Command {
        let mut command = self.0.command(args);
        command.env("GRADEBOX_HOME", self.0.path("home"));
        command.env("PIP_NO_INDEX", "1").env("PIP_FIND_LINKS", self.0.path("wheels"));
        command
    }

    fn run(&self, args: &str) -> Run {
        Run::of(&mut self.command(args))
    }

    /// Gives what the command said.
    #[track_caller]
    fn succeed(&self, args: &str) -> String {
        let run = self.run(args);
        assert_eq!(run.code, Some(0), "{run:#?}");
        run.stdout + &run.stderr
    }

    /// A pure wheel whose one module holds its `VERSION`.
    fn wheel(&self, name: &str, version: &str, requires: &[&str]) {
        let module = (format!("{name}/__init__.py"), format!("VERSION = '{version}'"));
        self.wheel_of(&format!("{name}-{version}-py3-none-any.whl"), requires, &[(&module.0, &module.1)]);
    }

    fn wheel_of(&self, file: &str, requires: &[&str], files: &[(&str, &str)]) {
        let [name, version, tag] = file.trim_end_matches(".whl").splitn(3, '-').collect::<Vec<_>>()[..] else {
            panic!("{file} is not a wheel's name")
        };
        let requires = requires.iter().map(|text| format!("Requires-Dist: {text}\n")).collect::<Vec<_>>().concat();
        let about = [
            ("METADATA", format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}")),
            ("WHEEL", format!("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n")),
        ];
        let about = about.map(|(inner, text)| (format!("{name}-{version}.dist-info/{inner}"), text));
        let mut wheel = zip::ZipWriter::new(File::create(self.0.path("wheels").join(file)).unwrap());
        for (path, text) in files.iter().copied().chain(about.iter().map(|(path, text)| (&**path, &**text))) {
            wheel.start_file(path, SimpleFileOptions::default()).unwrap();
            wheel.write_all(text.as_bytes()).unwrap();
        }
        wheel.finish().unwrap();
    }

    fn grade(&self, imports: &str, expression: &str) -> Run {
        self.0.write("grader.py", format!("def grade(sample, item):\n    {imports}\n    return {expression}\n"));
        self.run("run grader.py row.jsonl --out -")
    }

    #[track_caller]
    fn assert_true(&self, imports: &str, expression: &str) {
        self.grade(imports, expression).assert_outcomes(&json!([1]));
    }

    /// The names and versions that `runtime list` shows as added.
    fn added(&self) -> Vec<String> {
        let list = self.succeed("runtime list");
        list.lines().filter_map(|line| Some(line.split_once(" --hash=sha256:")?.0.trim().to_owned())).collect()
    }
}

#[test]
fn a_missing_pip_is_named_with_the_way_around_it() {
    let home = Home::empty();
    let run = Run::of(home.command("runtime install").env("PATH", home.0.path("wheels")));
    run.assert_refused("pip is needed");
    run.assert_refused("gradebox runtime install --from DIR");
}

#[test]
fn a_missing_or_altered_file_installs_nothing() {
    let home = Home::empty();
    home.run("runtime install --from wheels").assert_refused("nltk-3.9.1-py3-none-any.whl is missing");
    home.wheel("nltk", "3.9.1", &[]);
    home.run("runtime install --from wheels").assert_refused("has SHA-256");
    home.run("runtime install").assert_refused("pip said");
    assert!(home.succeed("runtime list").contains("nothing yet"));
}

#[test]
fn what_was_not_fetched_is_unsupported_when_reached_for_in_a_roundabout_way() {
    let home = Home::newly_installed();
    for expression in ["load('rouge' + '_score')", "load('nl' + 'tk').word_tokenize('a')"] {
        let run = home.grade("from importlib import import_module as load", expression);
        run.assert_outcomes(&json!(["unsupported"]));
        assert!(run.stdout.contains("gradebox runtime install"), "{run:#?}");
    }
}

#[test]
fn a_candidate_that_names_a_library_which_cannot_be_fetched_causes_no_error() {
    let home = Home::newly_installed();
    let code =
        "import subprocess, sys\nsubprocess.run([sys.executable, '-c', 'if 0: import rouge' + '_score'])\nprint(1)";
    home.0.write("row.jsonl", json!({"completion": code, "in": "", "out": "1"}).to_string());
    home.0.write("grader.json", r#"{"type": "code_exec", "test_inputs_field": "in", "expected_field": "out"}"#);
    home.run("run grader.json row.jsonl --out -").assert_outcomes(&json!([1]));
}

#[test]
fn an_interpreter_that_is_no_longer_used_is_removed() {
    let home = Home::newly_installed();
    let [old, recent] = ["old", "recent"].map(|name| home.0.path(&format!("home/cache/interpreter-{name}")));
    fs::create_dir(&old).and(fs::create_dir(&recent)).unwrap();
    File::open(&old).unwrap().set_modified(std::time::SystemTime::UNIX_EPOCH).unwrap();
    home.assert_true("pass", "True");
    assert!(!old.exists() && recent.exists());
}

#[test]
fn the_users_own_nltk_data_is_found() {
    let home = Home::sharing_the_cache();
    home.0.write("home/nltk_data/corpora/names/female.txt", "Ada\n");
    home.0.write("home/nltk_data/corpora/words/en", "gauge\n");
    let found = "nltk.download('words') and nltk.corpus.names.words() + nltk.corpus.words.words() == ['Ada', 'gauge']";
    home.assert_true("import nltk.corpus", found);
}

#[test]
fn wordnet_reads_other_languages_from_the_users_own_data() {
    let home = Home::sharing_the_cache();
    home.0.write("home/nltk_data/corpora/omw-1.4/own/wn-data-fra.tab", "# made up\n02084071-n\tfra:lemma\tchien\n");
    home.assert_true("from nltk.corpus import wordnet", "wordnet.synsets('chien', lang='fra')[0].name() == 'dog.n.01'");
}

#[test]
fn a_package_is_added_with_the_dependencies_that_apply_to_the_guest() {
    for from in ["", "--from wheels"] {
        let home = Home::sharing_the_cache();
        let requires = [
            "lid",
            "strap[long]",
            "numpy>=1.20",
            "PyYAML<6",
            "backport; python_version < '3.15'",
            "paint; extra == 'pretty'",
        ];
        home.wheel("rain_gauge", "1.0", &requires);
        home.wheel("strap", "1.0", &["lid<2", "buckle; extra == 'long'"]);
        home.wheel("buckle", "1.0", &["rain-gauge"]);
        for version in ["1.0", "1.5", "2.0"] {
            home.wheel("lid", version, &[]);
        }

        let said = home.succeed(&format!("runtime add Rain.Gauge {from}"));
        assert!(said.contains("warning: rain-gauge asks for pyyaml<6, and gets the bundled 6."), "{said}");
        assert_eq!(home.added(), ["buckle==1.0", "lid==1.5", "rain-gauge==1.0", "strap==1.0"]);
        home.assert_true("import lid, importlib.metadata as m", "lid.VERSION == m.version('lid') == '1.5'");
    }
}

#[test]
fn pins_stay_until_they_are_changed_or_removed() {
    let home = Home::sharing_the_cache();
    home.wheel("gauge", "1.0", &["lid"]);
    home.wheel("lid", "1.0", &[]);
    home.succeed("runtime add gauge --from wheels");
    home.wheel("lid", "2.0", &[]);
    home.wheel("jar", "1.0", &["lid"]);
    home.succeed("runtime add jar gauge --from wheels");
    assert_eq!(home.added(), ["gauge==1.0", "jar==1.0", "lid==1.0"]);
    assert!(home.succeed("runtime add lid==2.0 --from wheels").contains("Removed lid==1.0\nAdded lid==2.0"));

    fs::remove_dir_all(home.0.path("wheels")).unwrap();
    home.succeed("runtime remove gauge lid");
    assert_eq!(home.added(), ["jar==1.0", "lid==2.0"]);
    home.run("runtime remove lid").assert_refused("not a package that you added");
    home.succeed("runtime remove jar");
    home.grade("import lid", "1").assert_outcomes(&json!(["exception"]));
}

#[test]
fn cleaning_keeps_what_the_user_added() {
    let home = Home::sharing_the_cache();
    home.0.write("home/nltk_data/corpora/words/en", "gauge\n");
    for name in ["gauge", "lid"] {
        home.wheel(name, "1.0", &[]);
        home.succeed(&format!("runtime add {name} --from wheels"));
    }
    // Other tests are using the shared cache.
    fs::remove_file(home.0.path("home/cache")).unwrap();
    assert!(!home.succeed("runtime clean").contains("Freed 0 B"));
    fs::remove_dir_all(home.0.path("home/cache")).unwrap();
    symlink(&*CACHE, home.0.path("home/cache")).unwrap();
    home.assert_true("import gauge, lid", "gauge.VERSION == '1.0'");
    assert_eq!(home.0.read("home/nltk_data/corpora/words/en"), "gauge\n");
}

#[test]
fn a_bundled_package_is_never_replaced_or_hidden() {
    let home = Home::sharing_the_cache();
    home.wheel("sqlparse", "9.0", &[]);
    assert!(home.succeed("runtime add sqlparse --from wheels").contains("sqlparse 0.5.3 is bundled already"));
    home.run("runtime add sqlparse==9.0 --from wheels").assert_refused("cannot be changed");
    home.wheel_of("rival-1.0-py3-none-any.whl", &[], &[("natsort.py", ""), ("colorsys.py", "")]);
    assert!(home.succeed("runtime add rival --from wheels").contains("`import natsort` gives the bundled module"));
    home.assert_true("import natsort, colorsys", "callable(natsort.natsorted) and callable(colorsys.rgb_to_hls)");
}

#[test]
fn an_added_package_gets_its_libraries_warmed_and_shapes_no_layer() {
    let home = Home::newly_installed();
    // jsonschema imports a module of this name if it can.
    home.wheel_of("fqdn-1.0-py3-none-any.whl", &[], &[("fqdn.py", "FQDN = None")]);
    home.wheel("gauge", "1.0", &["lid"]);
    home.wheel("lid", "1.0", &["jsonschema"]);
    home.succeed("runtime add fqdn gauge --from wheels");
    home.assert_true("import gauge, sys", "'jsonschema' in sys.modules and 'fqdn' not in sys.modules");
}

#[test]
fn native_code_is_refused_and_changes_nothing() {
    let home = Home::sharing_the_cache();
    home.wheel("lid", "1.0", &[]);
    home.succeed("runtime add lid --from wheels");
    home.wheel("gauge", "1.0", &["core"]);
    home.wheel_of("core-1.0-cp311-cp311-win_amd64.whl", &[], &[("core.pyd", "")]);
    home.wheel_of("mislabelled-1.0-py3-none-any.whl", &[], &[("mislabelled/fast.so", "")]);
    home.0.write("wheels/source-1.0.tar.gz", "");
    home.run("runtime add gauge --from wheels").assert_refused("core, which gauge needs: it has no pure-Python wheel");
    home.run("runtime add gauge").assert_refused("core, which gauge needs");
    home.run("runtime add mislabelled --from wheels").assert_refused("has native code");
    home.run("runtime add source --from wheels").assert_refused("no pure-Python wheel");
    home.run("runtime add source").assert_refused("no pure-Python wheel");
    home.run("runtime add lid>1 --from wheels").assert_refused("no wheel of it fits");
    assert_eq!(home.added(), ["lid==1.0"]);
}

#[test]
fn only_names_are_taken_for_packages() {
    let home = Home::sharing_the_cache();
    home.wheel("lid", "1.0", &[]);
    let file = "lid-1.0-py3-none-any.whl";
    let url = format!("file://{}", home.0.path("wheels").join(file).display());
    for text in ["--pre", "-rpins.txt", ".", "wheels/lid", file, &url, &format!("lid@{url}"), "lid;extra=='a'"] {
        home.run(&format!("runtime add -- {text}")).assert_refused("is not a package name");
    }
    home.wheel("gauge", "1.0", &[&format!("lid @ {url}")]);
    home.run("runtime add gauge --from wheels").assert_refused("takes lid from a URL");
    assert_eq!(home.added(), [""; 0]);
}

#[test]
fn a_faulty_wheel_is_refused_and_writes_nothing_outside() {
    let home = Home::sharing_the_cache();
    let outside = home.0.path("outside.py");
    for path in ["../../../../outside.py", outside.to_str().unwrap(), "a-1.data/purelib/../../../../outside.py"] {
        home.wheel_of("stray-1.0-py3-none-any.whl", &[], &[(path, "")]);
        home.run("runtime add stray --from wheels").assert_refused("leads outside the package");
    }
    home.0.write("wheels/torn-1.0-py3-none-any.whl", "not an archive");
    home.run("runtime add torn --from wheels").assert_refused("torn-1.0-py3-none-any.whl");
    home.wheel("muddled", "1.0", &["--not a requirement"]);
    home.run("runtime add muddled --from wheels").assert_refused("faulty metadata");
    assert!(!Path::exists(&outside));
    assert_eq!(home.added(), [""; 0]);
}

#[test]
fn adding_runs_no_code_of_the_package_and_compiles_it() {
    let home = Home::sharing_the_cache();
    let files = [
        ("loop.py", "while True: pass"),
        ("old.py", "print 'two'"),
        ("odd-1.0.data/purelib/moved.py", "def where():\n    return where.__code__.co_filename"),
    ];
    home.wheel_of("odd-1.0-py3-none-any.whl", &[], &files);
    home.succeed("runtime add odd --from wheels");
    home.assert_true("import moved, os", "os.path.exists(moved.__spec__.cached) and moved.where() == moved.__file__");
}
