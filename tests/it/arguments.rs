//! How a row reaches a Python grader. The shortcuts on the way must never show.

use serde_json::{Value, json};

use crate::support::grade;

#[test]
fn output_json_is_there_however_a_grader_looks_for_it() {
    let graders = [
        "def grade(sample, item):\n    return item['key'] in sample",
        "def grade(sample, item):\n    return sample[item['key']]['a']",
        "def grade(sample, item):\n    return sample.get(item['key'])['a']",
        "def grade(sample, item):\n    return sample['output_' 'json']['a']",
        "def grade(sample, item):\n    return len(sample) == 3",
        "def grade(item, sample):\n    return (lambda: len(sample.keys()))() == 3",
        "def grade(reply, sample):\n    return len(reply) == 3",
        "def grade(sample, item):\n    return eval(item['code'])",
        "def grade(sample, item):\n    return len(locals()['sample']) == 3",
        "import sys\ndef grade(sample, item):\n    return len(sys._getframe().f_locals['sample']) == 3",
        "def count(_):\n    return lambda sample, item: len(sample) == 3\n@count\ndef grade(sample, item):\n    pass",
        "def grade(sample, item):\n    pass\ngrade = lambda sample, item: len(sample) == 3",
        "def grade(sample, item):\n    pass\nif 1:\n    def grade(sample, item):\n        return len(sample) == 3",
        "import sys\ndef grade(sample, item):\n    pass\n\
         sys.modules[__name__].__dict__.update(grade=lambda a, b: len(a) == 3)",
        "def grade(sample, item):\n    return len((lambda: sample['x']).__closure__[0].cell_contents) == 3",
    ];
    let config = json!(graders.map(|source| json!({"type": "python", "source": source})));
    let row = json!({"key": "output_json", "code": "len(sample) == 3", "output": "{\"a\": 1}"});
    let run = grade("g.json", &config.to_string(), &row.to_string());
    let results = run.results();
    for (source, result) in graders.iter().zip(results[0]["graders"].as_object().unwrap().values()) {
        assert_eq!(result["score"], 1.0, "{source}\n{result}");
    }
}

#[test]
fn reading_output_json_changes_no_random_number() {
    let source = "import random\ndef grade(sample, item):\n    return random.random()";
    let sources = [source, &format!("{source} * sample['output_json']")];
    let [plain, reading] = sources.map(|source| grade("g.py", source, r#"{"output": "1"}"#).results().remove(0));
    assert!(plain["score"].is_f64() && plain["score"] == reading["score"], "{plain}\n{reading}");
}

#[test]
fn output_json_keeps_a_lone_surrogate() {
    let source = "def grade(sample, item):\n    return sample['output_json'] == ['a\\ud800b']";
    grade("g.py", source, r#"{"output": "[\"a\ud800b\"]"}"#).assert_outcomes(&json!([1]));
}

#[test]
fn the_keys_of_listed_objects_arrive_intact() {
    fn random(rng: &mut fastrand::Rng, depth: u8) -> Value {
        let count = rng.usize(..8);
        match rng.u8(..=depth) {
            0 => json!(rng.i64(..)),
            1 => (0..count).map(|_| random(rng, depth - 1)).collect(),
            _ => (0..count).map(|_| (format!("é{}", rng.u16(..600)), random(rng, depth - 1))).collect(),
        }
    }
    let mut rng = fastrand::Rng::with_seed(3);
    let rows = (0..20).map(|_| {
        let value: Value = (0..30).map(|_| random(&mut rng, 4)).collect();
        json!({"same": value, "output": value.to_string()}).to_string() + "\n"
    });
    let source = "import json\ndef grade(sample, item):\n    \
        return repr(json.loads(sample['output_text'])) == repr(sample['output_json']) == repr(item['same'])";
    grade("g.py", source, &rows.collect::<String>()).assert_outcomes(&json!(vec![1; 20]));
}
