//! Synonyms from the `WordNet` database, which has one [`Part`] for each part of speech.
//!
//! Its index files are sorted and point into its data files, so nothing is parsed until asked for.

use std::cmp::Ordering;
use std::path::Path;
use std::{fs, io};

use rustc_hash::FxHashMap;

type Endings = &'static [(&'static str, &'static str)];

/// How each part of speech inflects: an ending, and what the base form has in its place.
#[rustfmt::skip]
const PARTS: [(&str, Endings); 4] = [
    ("noun", &[("s", ""), ("ses", "s"), ("ves", "f"), ("xes", "x"), ("zes", "z"), ("ches", "ch"),
               ("shes", "sh"), ("men", "man"), ("ies", "y")]),
    ("verb", &[("s", ""), ("ies", "y"), ("es", "e"), ("es", ""), ("ed", "e"), ("ed", ""),
               ("ing", "e"), ("ing", "")]),
    ("adj", &[("er", ""), ("est", ""), ("er", "e"), ("est", "e")]),
    ("adv", &[]),
];

/// The words of `WordNet` and their senses.
#[derive(Debug)]
pub(crate) struct WordNet {
    parts: Vec<Part>,
}

#[derive(Debug)]
struct Part {
    index: String,
    data: String,
    /// Irregular forms, each with its base forms parted by spaces.
    irregular: FxHashMap<Box<str>, Box<str>>,
    endings: Endings,
}

impl WordNet {
    /// Reads the database from a folder in the layout of `nltk_data`.
    pub(crate) fn load(nltk_data: &Path) -> io::Result<Self> {
        let read = |name: String| fs::read_to_string(nltk_data.join("corpora/wordnet").join(name));
        let parts = PARTS.into_iter().map(|(name, endings)| {
            let irregular = read(format!("{name}.exc"))?;
            let irregular = irregular.lines().filter_map(|line| line.split_once(' '));
            Ok(Part {
                index: read(format!("index.{name}"))?,
                data: read(format!("data.{name}"))?,
                irregular: irregular.map(|(form, bases)| (form.into(), bases.into())).collect(),
                endings,
            })
        });
        Ok(Self { parts: parts.collect::<io::Result<_>>()? })
    }

    /// The single words that share a sense with any base form of `word`.
    pub(super) fn synonyms(&self, word: &str) -> Vec<&str> {
        let mut synonyms = Vec::new();
        for part in &self.parts {
            let mut add = |form: &str| synonyms.extend(part.synonyms(form));
            add(word);
            if let Some(bases) = part.irregular.get(word) {
                bases.split_ascii_whitespace().for_each(add);
                continue;
            }
            for (ending, base) in part.endings {
                if let Some(stem) = word.strip_suffix(ending) {
                    add(&[stem, base].concat());
                }
            }
        }
        synonyms
    }
}

impl Part {
    fn synonyms(&self, form: &str) -> impl Iterator<Item = &str> + use<'_> {
        // An entry is: the word, its part of speech, the count of senses, ..., their offsets.
        let mut fields = self.entry(form).unwrap_or_default().split_ascii_whitespace();
        let senses = fields.nth(2).and_then(|count| count.parse().ok()).unwrap_or(0);
        let senses = fields.rev().take(senses).filter_map(|offset| self.words(offset));
        senses.flatten().filter(|word| !word.contains('_'))
    }

    fn entry(&self, form: &str) -> Option<&str> {
        let index = self.index.as_bytes();
        let (mut low, mut high) = (0, index.len());
        while low < high && !form.is_empty() {
            let middle = usize::midpoint(low, high);
            let start = memchr::memrchr(b'\n', &index[..middle]).map_or(0, |newline| newline + 1);
            let end = memchr::memchr(b'\n', &index[middle..]).map_or(index.len(), |length| middle + length);
            match index[start..end].iter().copied().take_while(|&byte| byte != b' ').cmp(form.bytes()) {
                Ordering::Less => low = end + 1,
                Ordering::Equal => return self.index.get(start..end),
                Ordering::Greater => high = start,
            }
        }
        None
    }

    /// A sense is: three fields, a count in hexadecimal, and as many words, each with a number.
    fn words(&self, offset: &str) -> Option<impl Iterator<Item = &str> + use<'_>> {
        let mut fields = self.data.get(offset.parse().ok()?..)?.split_ascii_whitespace();
        let count = usize::from_str_radix(fields.nth(3)?, 16).ok()?;
        // An adjective may carry its position, as in `galore(ip)`.
        Some(fields.step_by(2).take(count).filter_map(|word| word.split('(').next()))
    }
}
