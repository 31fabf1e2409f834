//! [`Limits`] bound every call of a grader. The defaults are the embedded `limits.toml`; whoever
//! runs gradebox may override them, and a grader may only lower them.

use std::sync::LazyLock;
use std::time::Duration;

use crate::json::{Object, Value};
use crate::suggest;

/// Web pages put it between a number and its unit.
const NO_BREAK_SPACE: char = '\u{a0}';

/// Why some limits were refused.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct LimitsError(String);

/// Declares each limit once, with the function that reads it.
macro_rules! limits {
    ($($(#[$doc:meta])* $key:ident: $kind:ty = $read:ident,)*) => {
        /// The bounds on one call of a grader. Sizes are in bytes.
        #[derive(Clone, Debug, PartialEq)]
        pub struct Limits {
            $($(#[$doc])* pub $key: $kind,)*
        }

        impl Limits {
            fn zero() -> Self {
                Self { $($key: Default::default(),)* }
            }

            /// Sets one limit, and says whether that raised it.
            fn set(&mut self, key: &str, value: &Value) -> Result<bool, LimitsError> {
                let expected = |what| LimitsError(format!("limit `{key}` must be {what}, not {value}"));
                match key {
                    $(stringify!($key) => {
                        let old = std::mem::replace(&mut self.$key, $read(value).map_err(expected)?);
                        Ok(self.$key > old)
                    })*
                    _ => {
                        let hint = suggest::hint(key, &[$(stringify!($key)),*]);
                        Err(LimitsError(format!("unknown limit `{key}`\nhint: {hint}")))
                    }
                }
            }
        }
    };
}

limits! {
    /// A grader's Python source.
    source: usize = size,
    /// A `.wasm` grader.
    module: usize = size,
    /// CPU time for compiling a `.wasm` grader.
    compile_time: Duration = duration,
    /// Memory for compiling a `.wasm` grader.
    compile_memory: usize = size,
    /// CPU time plus sleep, child sandboxes included.
    time: Duration = duration,
    /// All memories and tables, child sandboxes included.
    memory: usize = size,
    /// Scratch space.
    disk: usize = size,
    /// Scratch entries.
    files: usize = count,
    /// Open descriptors.
    open_files: usize = count,
    /// Child sandboxes within child sandboxes.
    depth: usize = count,
    /// What is kept of a grader's stdout and stderr.
    logs: usize = size,
    /// A grader's result, or a candidate program's stdout.
    output: usize = size,
    /// One row of data.
    row: usize = size,
    /// The factor on timeouts that are given in native seconds.
    native_slowdown: f64 = factor,
}

impl Default for Limits {
    fn default() -> Self {
        static DEFAULT: LazyLock<Limits> = LazyLock::new(|| {
            let embedded = Limits::zero().overridden(include_str!("../limits.toml"));
            embedded.expect("the embedded limits are valid")
        });
        DEFAULT.clone()
    }
}

impl Limits {
    /// These limits, with the keys that the text of a `--limits` file sets.
    pub fn overridden(mut self, toml: &str) -> Result<Self, LimitsError> {
        let table: Value = toml::from_str(toml).map_err(|error| LimitsError(error.to_string()))?;
        for (key, value) in table.as_object().into_iter().flat_map(Object::iter) {
            self.set(key, value)?;
        }
        Ok(self)
    }

    /// These limits, with the keys of a grader's own `limits`. Raising one is an error.
    pub fn lowered(mut self, keys: &Object) -> Result<Self, LimitsError> {
        for (key, value) in keys.iter() {
            if self.set(key, value)? {
                return Err(LimitsError(format!(
                    "a grader may only lower a limit, and {value} would raise `{key}`\n\
                     hint: raise it in a file given to --limits"
                )));
            }
        }
        Ok(self)
    }
}

fn count(value: &Value) -> Result<usize, &'static str> {
    value.as_i64().and_then(|count| count.try_into().ok()).ok_or("a whole number")
}

fn size(value: &Value) -> Result<usize, &'static str> {
    let spelt = || value.as_str()?.replace(NO_BREAK_SPACE, " ").parse::<bytesize::ByteSize>().ok()?.0.try_into().ok();
    count(value).ok().or_else(spelt).ok_or("a size such as \"64 MiB\"")
}

fn duration(value: &Value) -> Result<Duration, &'static str> {
    /// Far enough off to be no limit, and near enough to add to any clock.
    const LONGEST: Duration = Duration::from_hours(24 * 365);
    let duration = match value {
        // To the parser `M` is a month, where people mean a minute.
        Value::String(text) if !text.contains('M') => humantime::parse_duration(text).ok(),
        _ => value.as_f64().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
    };
    let positive = duration.filter(|duration| !duration.is_zero());
    positive.map(|duration| duration.min(LONGEST)).ok_or("a time above zero, such as \"30s\"")
}

fn factor(value: &Value) -> Result<f64, &'static str> {
    let factor = value.as_f64().filter(|factor| *factor > 0.0 && *factor <= 1000.0);
    factor.ok_or("a number above 0 and at most 1000")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_overrides_only_its_keys() {
        let limits = Limits::default().overridden("time = '1.5s'\nmemory = '3\u{a0}GiB'").unwrap();
        assert_eq!(limits.time, Duration::from_millis(1500));
        assert_eq!((limits.memory, limits.source), (3 << 30, 256 << 10));
    }

    #[test]
    fn mistakes_are_named() {
        let refusal = |toml| Limits::default().overridden(toml).unwrap_err().to_string();
        assert!(refusal("memroy = 1").contains("did you mean `memory`?"));
        assert!(refusal("disk = 'lots'").contains("`disk` must be a size"));
        assert!(refusal("time = 0").contains("above zero"));
        assert!(refusal("time = '2M'").contains("such as \"30s\""));
    }

    #[test]
    fn a_grader_cannot_raise_a_limit() {
        let with_time = |time: &str| Limits::default().lowered(&Object::from_iter([("time", time.into())]));
        assert_eq!(with_time("1s").unwrap().time, Duration::from_secs(1));
        assert!(with_time("3m").unwrap_err().to_string().contains("only lower"));
    }
}
