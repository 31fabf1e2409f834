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
    Library { name: "sympy", modules: &["sympy"], needs: &[] },
];

/// A set of bundled libraries. The default is the empty one: the standard library alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Libraries(u64);

impl Libraries {
    /// Those that `source` seems to import. One too many or too few costs time, and nothing else.
    pub(crate) fn named_in(source: &str) -> Self {
        let imports = source.split(['\n', '\r']).filter(|line| line.contains("import"));
        let words = imports.flat_map(|line| line.split(|it: char| !it.is_alphanumeric() && it != '_'));
        words.fold(Self::default(), |found, word| found.with(Self::matching(|library| library.modules.contains(&word))))
    }

    /// The library with this warming script, and those it needs.
    pub(crate) fn named(name: &str) -> Self {
        Self::matching(|library| library.name == name)
    }

    pub(crate) fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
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
}
