//! Porter's stemmer, with the departures from his paper that NLTK makes by default.

/// In each table the first suffix that fits decides, whether or not its condition holds.
type Rules = &'static [(&'static str, &'static str)];

const PLURALS: Rules = &[("sses", "ss"), ("ies", "i"), ("ss", "ss"), ("s", "")];
#[rustfmt::skip]
const DOUBLE_SUFFIXES: Rules = &[
    ("ational", "ate"), ("tional", "tion"), ("enci", "ence"), ("anci", "ance"), ("izer", "ize"),
    ("bli", "ble"), ("entli", "ent"), ("eli", "e"), ("ousli", "ous"), ("ization", "ize"),
    ("ation", "ate"), ("ator", "ate"), ("alism", "al"), ("iveness", "ive"), ("fulness", "ful"),
    ("ousness", "ous"), ("aliti", "al"), ("iviti", "ive"), ("biliti", "ble"), ("fulli", "ful"),
];
#[rustfmt::skip]
const DERIVATIONS: Rules = &[
    ("icate", "ic"), ("ative", ""), ("alize", "al"), ("iciti", "ic"), ("ical", "ic"), ("ful", ""),
    ("ness", ""),
];
#[rustfmt::skip]
const ENDINGS: Rules = &[
    ("al", ""), ("ance", ""), ("ence", ""), ("er", ""), ("ic", ""), ("able", ""), ("ible", ""),
    ("ant", ""), ("ement", ""), ("ment", ""), ("ent", ""), ("ou", ""), ("ism", ""), ("ate", ""),
    ("iti", ""), ("ous", ""), ("ive", ""), ("ize", ""),
];

/// The stem of a lower-case word.
pub(super) fn stem(word: &str) -> String {
    match word {
        "skies" => return "sky".into(),
        "dying" | "lying" | "tying" => return format!("{}ie", &word[..1]),
        "innings" | "outings" | "cannings" => return word.trim_end_matches('s').into(),
        "sky" | "news" | "inning" | "outing" | "canning" | "howe" | "proceed" | "exceed" | "succeed" => {
            return word.into();
        }
        _ if word.chars().nth(2).is_none() => return word.into(),
        _ => {}
    }
    let mut word = word.to_owned();
    inflections(&mut word);
    apply(&mut word, &[("y", "i")], |stem| stem.chars().nth(1).is_some() && consonants(stem).last() == Some(true));
    apply(&mut word, &[("alli", "al")], |stem| measure(stem) > 0);
    if !apply(&mut word, DOUBLE_SUFFIXES, |stem| measure(stem) > 0) {
        apply(&mut word, &[("ogi", "og")], |stem| stem.ends_with('l') && measure(stem) > 0);
    }
    apply(&mut word, DERIVATIONS, |stem| measure(stem) > 0);
    if !apply(&mut word, ENDINGS, |stem| measure(stem) > 1) {
        apply(&mut word, &[("ion", "")], |stem| stem.ends_with(['s', 't']) && measure(stem) > 1);
    }
    apply(&mut word, &[("e", "")], |stem| measure(stem) > usize::from(ends_short(stem)));
    apply(&mut word, &[("l", "")], |stem| stem.ends_with('l') && measure(stem) > 1);
    word
}

fn inflections(word: &mut String) {
    let one_letter = |stem: &str| stem.chars().count() == 1;
    if !apply(word, &[("ies", "ie")], one_letter) {
        apply(word, PLURALS, |_| true);
    }
    if apply(word, &[("ied", "ie")], one_letter) || apply(word, &[("ied", "i")], |_| true) {
        return;
    }
    if word.ends_with("eed") {
        apply(word, &[("eed", "ee")], |stem| measure(stem) > 0);
        return;
    }
    if !apply(word, &[("ed", ""), ("ing", "")], |stem| consonants(stem).any(|consonant| !consonant))
        || apply(word, &[("at", "ate"), ("bl", "ble"), ("iz", "ize")], |_| true)
    {
        return;
    }
    let mut backwards = word.chars().rev();
    if backwards.next() == backwards.next() && consonants(word).last() == Some(true) {
        if !word.ends_with(['l', 's', 'z']) {
            word.pop();
        }
    } else if measure(word) == 1 && ends_short(word) {
        word.push('e');
    }
}

/// Whether a rule changed the word.
fn apply(word: &mut String, rules: Rules, condition: impl Fn(&str) -> bool) -> bool {
    let last = word.as_bytes().last();
    let mut likely = rules.iter().filter(|(suffix, _)| suffix.as_bytes().last() == last);
    let fitting = likely.find_map(|(suffix, ending)| Some((word.strip_suffix(suffix)?, ending)));
    let Some((stem, ending)) = fitting.filter(|(stem, _)| condition(stem)) else {
        return false;
    };
    word.truncate(stem.len());
    word.push_str(ending);
    true
}

/// Whether each letter is a consonant. A `y` is one unless it follows one.
fn consonants(word: &str) -> impl Iterator<Item = bool> {
    word.chars().scan(false, |consonant, letter| {
        *consonant = match letter {
            'a' | 'e' | 'i' | 'o' | 'u' => false,
            'y' => !*consonant,
            _ => true,
        };
        Some(*consonant)
    })
}

/// How often a consonant follows a vowel.
fn measure(word: &str) -> usize {
    let mut last = true;
    consonants(word).filter(|&consonant| !std::mem::replace(&mut last, consonant) && consonant).count()
}

/// Whether the word ends like `hop`, or is like `at`.
fn ends_short(word: &str) -> bool {
    match consonants(word).fold([None; 3], |[_, b, c], consonant| [b, c, Some(consonant)]) {
        [None, Some(false), Some(true)] => true,
        [Some(true), Some(false), Some(true)] => !word.ends_with(['w', 'x', 'y']),
        _ => false,
    }
}
