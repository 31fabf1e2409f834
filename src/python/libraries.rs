//! The fixed list of libraries that layers are made of. `guest/_gradebox/warm/` has a script for each.

struct Library {
    /// Its warming script.
    name: &'static str,
    /// Imports that call for it.
    modules: &'static [&'static str],
    /// Libraries earlier in the list that are warmed with it.
    needs: &'static [&'static str],
}

const LIBRARIES: &[Library] = &[
    Library { name: "numpy", modules: &["numpy"], needs: &[] },
    Library { name: "pandas", modules: &["pandas"], needs: &["numpy"] },
    Library { name: "scipy", modules: &["scipy"], needs: &["numpy"] },
    Library { name: "sklearn", modules: &["sklearn"], needs: &["scipy", "pandas"] },
    Library { name: "rapidfuzz", modules: &["rapidfuzz"], needs: &[] },
    Library { name: "sympy", modules: &["sympy"], needs: &[] },
    Library { name: "yaml", modules: &["yaml"], needs: &[] },
    Library { name: "regex", modules: &["regex"], needs: &[] },
    Library { name: "pytz", modules: &["pytz"], needs: &[] },
    Library { name: "sqlparse", modules: &["sqlparse"], needs: &[] },
    Library { name: "jsonschema", modules: &["jsonschema", "referencing"], needs: &[] },
    Library { name: "deepdiff", modules: &["deepdiff"], needs: &[] },
    Library { name: "nltk", modules: &["nltk"], needs: &[] },
    Library { name: "wordnet", modules: &[], needs: &["nltk"] },
    Library { name: "rouge_score", modules: &["rouge_score"], needs: &["nltk"] },
    Library { name: "unittest", modules: &["unittest"], needs: &[] },
    Library { name: "candidate", modules: &["gradebox"], needs: &[] },
];

/// NLTK loads its largest corpus on first use, not on import, so these count anywhere in a source that imports it.
const SIGNS_OF_WORDNET: &[&str] = &["wordnet", "WordNet", "meteor", "lesk"];

/// A set of bundled libraries. The default is the empty one: the standard library alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Libraries(u64);

impl Libraries {
    /// Those that `source` seems to import. One too many or too few costs time, and nothing else.
    pub(crate) fn named_in(source: &str) -> Self {
        let found = imported_words(source).map(Self::imported_as).fold(Self::default(), Self::with);
        if found.with(Self::named("nltk")) == found && SIGNS_OF_WORDNET.iter().any(|sign| source.contains(sign)) {
            return found.with(Self::named("wordnet"));
        }
        found
    }

    /// The library that importing `module` calls for, and those it needs.
    pub(super) fn imported_as(module: &str) -> Self {
        Self::matching(|library| library.modules.contains(&module))
    }

    /// The library with this warming script, and those it needs.
    pub(crate) fn named(name: &str) -> Self {
        Self::matching(|library| library.name == name)
    }

    pub(crate) fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// This set if it is one library's, or else its part of the few that programs commonly mix.
    pub(super) fn among_few(self) -> Self {
        if LIBRARIES.iter().any(|library| Self::named(library.name) == self) {
            return self;
        }
        let common = ["sklearn", "sympy", "unittest", "candidate"].map(Self::named);
        Self(self.0 & common.into_iter().fold(Self::default(), Self::with).0)
    }

    fn matching(wanted: impl Fn(&Library) -> bool) -> Self {
        let found = LIBRARIES.iter().enumerate().filter(|(_, library)| wanted(library));
        found.fold(Self::default(), |set, (bit, library)| {
            library.needs.iter().fold(set.with(Self(1 << bit)), |set, name| set.with(Self::named(name)))
        })
    }

    /// In the order in which they are warmed.
    pub(super) fn names(self) -> Vec<&'static str> {
        LIBRARIES
            .iter()
            .enumerate()
            .filter(|(bit, _)| self.0 >> bit & 1 == 1)
            .map(|(_, library)| library.name)
            .collect()
    }
}

/// The words of every line that seems to import something.
pub(super) fn imported_words(source: &str) -> impl Iterator<Item = &str> {
    let imports = source.split(['\n', '\r']).filter(|line| line.contains("import"));
    imports.flat_map(|line| line.split(|it: char| !it.is_alphanumeric() && it != '_'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn imports_anywhere_bring_their_libraries_and_what_those_need() {
        let names = |source| Libraries::named_in(source).names();
        assert_eq!(names("def grade(s, i):\n    import json, sympy as sp\n"), ["sympy"]);
        assert_eq!(names("from scipy.stats import norm"), ["numpy", "scipy"]);
        assert_eq!(names("np = __import__('numpy')"), ["numpy"]);
        assert_eq!(names("import my_numpy\n# numpy is not needed"), [""; 0]);
    }

    #[test]
    fn code_from_rows_can_ask_for_few_layers() {
        let names = |source| Libraries::named_in(source).among_few().names();
        assert_eq!(names("import nltk"), ["nltk"]);
        assert_eq!(names("import nltk, yaml, scipy"), ["numpy", "scipy"]);
    }

    #[test]
    fn wordnet_is_warmed_only_where_nltk_seems_to_use_it() {
        let names = |source| Libraries::named_in(source).names();
        assert_eq!(names("import nltk\nnltk.word_tokenize('a')"), ["nltk"]);
        assert_eq!(names("import nltk\nnltk.WordNetLemmatizer()"), ["nltk", "wordnet"]);
        assert_eq!(names("import json\nanswer = 'meteor'"), [""; 0]);
    }
}
