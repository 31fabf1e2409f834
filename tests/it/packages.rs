//! The bundled packages and NLTK's data. Expected values are from native Python 3.11 with the hosted versions.

use serde_json::json;

use crate::support::{Run, grade};

/// Grades one row for each expression, in a grader that begins with `imports` and gives the value as its reason.
fn evaluate(imports: &str, expressions: &[&str]) -> Run {
    let body = "def grade(sample, item):\n    return {'score': 1, 'reason': repr(eval(item['code']))}";
    let rows: Vec<_> = expressions.iter().map(|code| json!({"item": {"code": code}}).to_string()).collect();
    grade("values.py", &format!("{imports}\n{body}\n"), &rows.join("\n"))
}

#[track_caller]
fn assert_values(imports: &str, cases: &[(&str, &str)]) {
    let (expressions, expected): (Vec<_>, Vec<_>) = cases.iter().copied().unzip();
    let run = evaluate(imports, &expressions);
    let found: Vec<_> = run.results().iter().map(|result| result["graders"]["values"]["reason"].clone()).collect();
    assert_eq!(found, expected, "{run:#?}");
}

#[test]
fn nltk_tokenizes_and_stems() {
    let imports = "
import nltk
from nltk.corpus import stopwords";
    assert_values(
        imports,
        &[
            (
                r#"nltk.word_tokenize("Dr. Li can't pay $4.50.")"#,
                r#"['Dr.', 'Li', 'ca', "n't", 'pay', '$', '4.50', '.']"#,
            ),
            ("nltk.sent_tokenize('Es ist ca. 3 Uhr. Gut.', 'german')", "['Es ist ca.', '3 Uhr.', 'Gut.']"),
            (
                "nltk.data.load('tokenizers/punkt/english.pickle').tokenize('Mr. Li left. Why?')",
                "['Mr. Li left.', 'Why?']",
            ),
            ("[word in stopwords.words('french') for word in ('nous', 'chat')]", "[True, False]"),
            ("nltk.SnowballStemmer('english').stem('generously')", "'generous'"),
        ],
    );
}

#[test]
fn wordnet_knows_common_and_rare_words() {
    let imports = "
import nltk
from nltk.corpus import wordnet
from nltk.translate.meteor_score import meteor_score";
    assert_values(
        imports,
        &[
            ("nltk.WordNetLemmatizer().lemmatize('oxen')", "'ox'"),
            ("wordnet.synsets('zymurgy')[0].hypernyms()", "[Synset('biochemistry.n.01')]"),
            ("round(wordnet.synset('otter.n.02').wup_similarity(wordnet.synset('ferret.n.02')), 6)", "0.896552"),
            ("wordnet.lemma_from_key('dog%1:05:00::').count()", "42"),
            ("round(meteor_score([['a', 'sofa', 'fell']], ['a', 'couch', 'fell']), 6)", "0.981481"),
        ],
    );
}

#[test]
fn rouge_scores_with_stemming() {
    let imports = "from rouge_score.rouge_scorer import RougeScorer";
    assert_values(
        imports,
        &[
            ("RougeScorer(['rouge1'], True).score('cats are running', 'a cat runs far')['rouge1'].precision", "0.5"),
            (
                "RougeScorer(['rougeLsum'], split_summaries=True).score('A b. C d.', 'C d. A x.')['rougeLsum'].recall",
                "0.75",
            ),
        ],
    );
}

#[test]
fn deepdiff_finds_changes() {
    let imports = "from deepdiff import DeepDiff";
    assert_values(
        imports,
        &[
            ("DeepDiff([1, 2, {'a': 3}], [2, {'a': 3}, 1], ignore_order=True)", "{}"),
            (
                "DeepDiff({'a': 2**40}, {'a': 1})",
                r#"{'values_changed': {"root['a']": {'new_value': 1, 'old_value': 1099511627776}}}"#,
            ),
            ("DeepDiff([1, 2, 3], [1, 2], get_deep_distance=True)['deep_distance']", "0.14285714285714285"),
        ],
    );
}

#[test]
fn jsonschema_follows_references() {
    let imports = "
from jsonschema import Draft202012Validator as V
from referencing import Registry, Resource
known = Registry().with_resource('urn:n', Resource.from_contents({'$schema': V.META_SCHEMA['$id'], 'minimum': 2}))
anchored = {'$defs': {'n': {'$anchor': 'n', 'type': 'integer'}}, 'items': {'$ref': '#n'}}";
    assert_values(
        imports,
        &[
            ("[error.json_path for error in V(anchored).iter_errors([1, 'a', 2.0, None])]", "['$[1]', '$[3]']"),
            ("[V(V.META_SCHEMA).is_valid({'items': {'type': kind}}) for kind in ('null', 'nil')]", "[True, False]"),
            ("V({'$ref': 'urn:n'}, registry=known).is_valid(1)", "False"),
            ("len(known.crawl().remove('urn:n')), len(known)", "(0, 1)"),
            (
                "V.TYPE_CHECKER.remove('null', 'array', 'object', 'number'), V.TYPE_CHECKER.is_type(None, 'null')",
                "(<TypeChecker types={'boolean', 'integer', 'string'}>, True)",
            ),
        ],
    );
}

#[test]
fn the_small_packages_work() {
    let imports = "import datetime, pytz, regex, sqlparse, yaml";
    assert_values(
        imports,
        &[
            (
                "sqlparse.format('select a from b -- c', keyword_case='upper', strip_comments=True).strip()",
                "'SELECT a FROM b'",
            ),
            (
                "pytz.timezone('Pacific/Chatham').localize(datetime.datetime(2024, 1, 1)).isoformat()",
                "'2024-01-01T00:00:00+13:45'",
            ),
            ("yaml.safe_load('a: [0x10, no, 1e3]')", "{'a': [16, False, '1e3']}"),
            (r"regex.findall(r'\p{Lu}\w+', 'an Éclair')", "['Éclair']"),
        ],
    );
}

#[test]
fn packages_that_no_import_names_load_and_know_their_versions() {
    let imports = "from importlib import import_module as load\nfrom importlib.metadata import version";
    assert_values(
        imports,
        &[
            ("load('natsort').natsorted(['a10', 'a9'])", "['a9', 'a10']"),
            ("load('requests').utils.quote('a b'), load('click').unstyle('a')", "('a%20b', 'a')"),
            ("[*map(version, ['nltk', 'rouge-score', 'deepdiff'])]", "['3.9.1', '0.1.2', '8.4.2']"),
            ("[*map(version, ['jsonschema', 'sqlparse', 'rapidfuzz'])]", "['4.23.0', '0.5.3', '3.10.1']"),
        ],
    );
}

#[test]
fn the_hosted_data_can_be_looked_for_and_downloaded() {
    assert_values(
        "import nltk",
        &[
            ("all(map(nltk.download, ['punkt', 'punkt_tab', 'stopwords', 'omw-1.4', ['names']]))", "True"),
            ("all(nltk.data.find('tokenizers/' + name) is not None for name in ['punkt', 'punkt_tab'])", "True"),
            ("bool(nltk.data.find('tokenizers/punkt/PY3/english.pickle'))", "True"),
            ("all(nltk.data.find('corpora/' + name) for name in ['stopwords.zip', 'omw-1.4', 'names.zip'])", "True"),
            ("nltk.download('brown')", "False"),
        ],
    );
}

#[test]
fn using_hosted_data_that_is_missing_is_unsupported_even_if_caught() {
    let imports = "
import nltk
from nltk.corpus import brown, names, wordnet
def caught(use):
    try:
        return use()
    except LookupError:
        return None";
    let run = evaluate(
        imports,
        &[
            "caught(lambda: names.words())",
            "caught(lambda: nltk.data.load('corpora/names/male.txt'))",
            "caught(lambda: wordnet.synsets('chien', lang='fra'))",
            "caught(lambda: brown.words())",
        ],
    );
    run.assert_outcomes(&json!(["unsupported", "unsupported", "unsupported", 1]));
    assert!(run.stdout.contains("`names`") && run.stdout.contains("`omw-1.4`"), "{run:#?}");
}
