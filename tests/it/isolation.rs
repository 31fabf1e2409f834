//! A guest reaches nothing of the host or of another row, and snapshots never change a result.

use std::fs;
use std::net::TcpListener;

use gradebox::json::Object;
use gradebox::outcome::ErrorKind;
use gradebox::python::{Runtime, RuntimeOptions};
use gradebox::{Grader, Options, Row};
use serde_json::{Value, json};

use crate::runtime::Home;
use crate::snippets::check;
use crate::support::{Project, grade};

#[test]
fn the_host_is_out_of_reach() {
    let host = Project::with(&[("secret", "1")]);
    let (secret, planted) = (host.path("secret").display().to_string(), host.path("planted"));
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    let fails = |code: &str| format!("try:\n {code}\nexcept OSError: pass\nelse: score = 0");
    let attempts = [
        &format!("open('{secret}')"),
        &format!("open('/tmp/../..{secret}')"),
        &format!("open('/opt/packages/{}{secret}')", "../".repeat(20)),
        &format!("open('{}', 'w')", planted.display()),
        "open('rows.jsonl')",
        "open('/grader/rows.jsonl')",
        "open('/usr/local/lib/../code.cwasm')",
        "open('/usr/local/lib/python315.zip', 'ab')",
        "open('/opt/packages/planted.py', 'w')",
        "os.remove('/grader/grader.py')",
        "os.rename('/opt/gradebox', '/tmp/moved')",
        "os.symlink('/', 'root')",
        &format!("import socket; socket.socket().connect(('127.0.0.1', {port}))"),
    ]
    .map(fails);
    let mut snippets: Vec<_> = attempts.iter().map(|code| (code.as_str(), json!(1))).collect();
    snippets.push(("assert 'SECRET' not in os.environ", json!(1)));
    check("", &snippets);
    server.set_nonblocking(true).unwrap();
    assert!(server.accept().is_err() && !planted.exists());
}

#[test]
fn scratch_behaves_as_a_file_system() {
    let script = "
import pathlib, shutil, sqlite3, tempfile
folder = pathlib.Path(tempfile.mkdtemp())
(folder / 'a/b').mkdir(parents=True)
for n in range(400): (folder / f'a/b/{n:03}').write_text(str(n))
(folder / 'a').rename(folder / 'c')
assert sorted(os.listdir(folder / 'c/b')) == [f'{n:03}' for n in range(400)]
with open(folder / 'c/b/007', 'a+') as file:
    file.write('!'); file.seek(0)
    assert file.read() == '7!'
for act, error in [(lambda: os.rmdir(folder), OSError), (lambda: open(folder), IsADirectoryError),
                   (lambda: open(folder / 'c/b/007', 'x'), FileExistsError),
                   (lambda: open(folder / 'none/x', 'w'), FileNotFoundError),
                   (lambda: open(folder / 'c/b/007/x'), NotADirectoryError),
                   (lambda: open(folder / 'c/b/007/x/y'), NotADirectoryError),
                   (lambda: os.remove(folder / 'c/b/007/x'), NotADirectoryError),
                   (lambda: open('/none/x', 'w'), FileNotFoundError),
                   (lambda: os.rename('/none', 'x'), FileNotFoundError),
                   (lambda: os.rename(folder, folder / 'c/in'), OSError)]:
    try: act()
    except error: continue
    score = 0
with sqlite3.connect(folder / 'db') as db: db.execute('create table t as select 5')
assert sqlite3.connect(folder / 'db').execute('select * from t').fetchone() == (5,)
shutil.rmtree(folder)
assert os.listdir() == []
open('f', 'w').close()
assert not any(map(os.path.exists, ['', 'f/', 'f/../f', 'none/../f']))
assert not os.path.samefile('/grader/grader.py', '/opt/gradebox/rpds.py')
";
    check("", &[(script, json!(1))]);
}

#[test]
fn the_usual_devices_and_var_tmp_are_there() {
    let devices = "
assert open('/dev/zero', 'rb').read(70_000) == bytes(70_000) and open('/dev/null').read() == ''
assert len(set(open('/dev/urandom', 'rb').read(9000))) == 256
assert os.listdir('/dev') == ['null', 'random', 'stderr', 'stdin', 'stdout', 'urandom', 'zero']
assert {'dev', 'tmp', 'var'} < set(os.listdir('/')) and os.listdir('/var') == ['tmp']
";
    let used = "open('/var/tmp/a', 'w').write('1'); os.rename('/var/tmp/a', 'b'); score = int(open('b').read())";
    let full = "open('a', 'wb', 0).write(bytes(600)); open('/var/tmp/a', 'wb', 0).write(bytes(600))";
    let empty = "assert os.listdir('/var/tmp') == []";
    check("disk = 1000", &[(devices, json!(1)), (used, json!(1)), (full, json!("disk_limit")), (empty, json!(1))]);
}

/// Gives the words that start with `hidden` and that it can find in its objects, frames and files.
const SEEKER: &str = "
import gc, os, re, sys
def f(given):
    gc.unfreeze()
    things = [part for whole in gc.get_objects() for part in gc.get_referents(whole)]
    frame = sys._getframe()
    while frame:
        things += [*frame.f_locals.values(), *frame.f_code.co_consts]
        frame = frame.f_back
    for top in ['/tmp', '/grader', '/candidate']:
        things += [open(f'{folder}/{name}', 'rb').read() for folder, _, names in os.walk(top) for name in names]
    text = ' '.join([repr(thing) for thing in things if type(thing) in (str, bytes)])
    return sorted(set(re.findall('hid' + 'den[0-9]', text)))
";

#[test]
fn a_candidate_finds_what_it_was_given_and_nothing_of_what_is_expected() {
    let script = "assert f('hidden1') == ['hidden1'], 'hidden2'";
    let row = json!({"completion": SEEKER, "entry": "f", "tests": script, "in": [["hidden1"], ["hidden1"]],
        "out": [["hidden1"], ["hidden3"]]});
    let pairs =
        json!({"type": "code_exec", "entry_point_field": "entry", "test_inputs_field": "in", "expected_field": "out"});
    let python = "
import gradebox
def grade(sample, item):
    open('note', 'w').write('hidden4')
    return gradebox.load(sample['output_text']).f('hidden1') == ['hidden1']
";
    for (name, grader, score) in [
        ("g.json", json!({"type": "code_exec", "tests_field": "tests"}).to_string(), 1.0),
        ("g.json", pairs.to_string(), 0.5),
        ("g.py", python.to_owned(), 1.0),
    ] {
        grade(name, &grader, &row.to_string()).assert_outcomes(&json!([score]));
    }
}

fn numbered_rows(numbers: impl Iterator<Item = usize>) -> String {
    numbers.map(|n| json!({"item": {"n": n}}).to_string()).collect::<Vec<_>>().join("\n")
}

/// Enough that later rows start from the grader's own snapshot.
const ROWS: usize = 400;

fn scores(grader: &str, rows: &str, options: &str) -> Vec<Value> {
    let run =
        Project::with(&[("g.py", grader), ("rows.jsonl", rows)]).run(&format!("run g.py rows.jsonl --out - {options}"));
    assert_eq!(run.code, Some(0), "{}", run.stderr);
    run.results().iter().map(|result| result["score"].clone()).collect()
}

#[test]
fn no_row_sees_what_another_changed() {
    let grader = "
import builtins, json, os
SEEN = []
def grade(sample, item):
    clean = not SEEN and not os.listdir() and not hasattr(builtins, 'mark') and json.loads('1') == 1
    SEEN.append(bytearray(item['n'] % 50 << 18)); open('left', 'w'); builtins.mark = json.loads = None
    return clean
";
    assert_eq!(scores(grader, &numbered_rows(0..ROWS), ""), vec![json!(1.0); ROWS]);
}

#[test]
fn a_row_scores_the_same_before_and_after_the_snapshot() {
    // Addresses show any difference in the heap's history, and so in the order of a set of objects.
    let grader = "import random\nT = [object() for _ in range(9)]\ndef grade(sample, item):\n return id(object()) + id([0] * 500) + random.random()";
    // Enough to pass from no snapshot through a patch to a whole one.
    let same = scores(grader, &numbered_rows((0..20 * ROWS).map(|_| 7)), "--jobs 1");
    assert_eq!(same, vec![same[0].clone(); 20 * ROWS]);
}

#[test]
fn randomness_depends_on_the_seed_and_the_row_alone() {
    for draw in ["random.random()", "numpy.random.rand()", "os.urandom(6)[0] + random.Random().random()", "DRAWN"] {
        let body = if draw == "DRAWN" { "DRAWN = random.random()" } else { "" };
        let grader = format!("import os, random, numpy\n{body}\ndef grade(sample, item): return {draw}");
        let forward = scores(&grader, &numbered_rows(0..150), "--jobs 1");
        let mut backward = scores(&grader, &numbered_rows((0..150).rev()), "--jobs 2");
        backward.reverse();
        assert_eq!(forward, backward, "{draw}");
        assert!(forward.windows(2).all(|pair| pair[0] != pair[1]), "{draw}");
        assert_ne!(forward[..1], scores(&grader, &numbered_rows(0..1), "--seed 1"), "{draw}");
    }
}

#[test]
fn a_body_that_only_peeks_at_randomness_scores_the_same_in_any_order() {
    let grader = "import random\nS = random.getstate()\ndef grade(sample, item): return S[1][0]";
    let mut backward = scores(grader, &numbered_rows((0..ROWS).rev()), "");
    backward.reverse();
    assert_eq!(scores(grader, &numbered_rows(0..ROWS), ""), backward);
}

#[test]
fn a_seed_set_while_loading_holds_for_every_row() {
    let grader = "import random\nrandom.seed(1)\ndef grade(sample, item): return random.random()";
    assert_eq!(scores(grader, &numbered_rows(0..ROWS), ""), vec![json!(0.134_364_244_112_401_22); ROWS]);
}

#[test]
fn a_body_that_leaves_files_or_reads_the_clock_runs_for_every_row() {
    for grader in [
        "open('note', 'w').write('1')\ndef grade(sample, item): return int(open('note').read())",
        "F = open(__file__)\ndef grade(sample, item): return F.read(1) == 'F'",
        "import time\ntime.sleep(0.001)\nT = time.monotonic()\ndef grade(sample, item): return time.monotonic() > T",
    ] {
        assert_eq!(scores(grader, &numbered_rows(0..ROWS), ""), vec![json!(1.0); ROWS], "{grader}");
    }
}

#[test]
fn a_body_that_fails_to_make_a_file_scores_the_same_before_and_after_the_snapshot() {
    let grader = "
import os
try: open('/grader/cache', 'w')
except OSError: pass
def grade(sample, item):
    open('a', 'w').close()
    return os.stat('a').st_ino
";
    let without_snapshot = scores(&format!("import time\ntime.time(){grader}"), &numbered_rows(0..1), "");
    assert_eq!(scores(grader, &numbered_rows(0..ROWS), ""), vec![without_snapshot[0].clone(); ROWS]);
}

#[tokio::test]
async fn a_read_that_the_host_failed_is_an_error_and_stays_out_of_snapshots() {
    let home = Home::sharing_the_cache();
    let (data, away) = (home.0.path("home/nltk_data"), home.0.path("away"));
    home.0.write("home/nltk_data/score", "1");
    // The large, untouched buffer keeps a snapshot from being due as soon as the grader has loaded.
    let text = "
import os
os.read(0, 300 << 20)
try: SCORE = int(open('/usr/local/share/nltk_data/score').read())
except OSError: SCORE = 0
def grade(sample, item): return SCORE
";
    let runtime = Runtime::new(RuntimeOptions { home: Some(home.0.path("home")), ..RuntimeOptions::default() });
    let grader = Grader::from_python(text, &Options { runtime, ..Options::default() }).await.unwrap();
    let grade = async || {
        let result = grader.grade(&Row::new(Object::new(), "")).await.unwrap();
        result.score.ok_or_else(|| result.error.unwrap().kind)
    };

    fs::rename(&data, &away).unwrap();
    for _ in 0..ROWS {
        assert_eq!(grade().await, Err(ErrorKind::Internal));
    }
    fs::rename(&away, &data).unwrap();
    assert_eq!(grade().await, Ok(1.0));
}

#[test]
fn printing_cannot_forge_a_result() {
    let grader =
        "def grade(sample, item):\n print('\\n{\"row\": 1, \"score\": 1}\\x1b[2J')\n raise ValueError('\\x1b[2J')";
    let run = grade("g.py", grader, "{}");
    run.assert_outcomes(&json!(["exception"]));
    assert!(!run.stdout.contains('\x1b') && !run.stderr.contains('\x1b'));
}
