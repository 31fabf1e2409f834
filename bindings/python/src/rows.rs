//! Python objects as [`Value`]s and [`Record`]s: what `json.dumps` would write, with no text in between.
//! Results go back as an [`Answer`].

use gradebox::json::{MAX_DEPTH, Text, Value};
use gradebox::{Record, RowResult, Status};
use pyo3::exceptions::{PyException, PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyByteArray, PyBytes, PyDict, PyFloat, PyInt, PyList, PyMapping, PySequence};
use pyo3::types::{PyString, PyTuple};

/// The methods by which arrays and their scalars, pydantic models and dates give plain values.
const CONVERTERS: [&str; 3] = ["tolist", "model_dump", "isoformat"];
/// How much of the way to a refused value is named.
const STEPS_SHOWN: usize = 8;

/// Converts one row or config, within a bound on its size.
pub(crate) struct Converter {
    limit: usize,
    /// No more than the length of its JSON so far.
    pub bytes: usize,
    /// The way to a refused value, last step first.
    trail: Vec<String>,
}

impl Converter {
    pub(crate) fn new(limit: usize) -> Self {
        Self { limit, bytes: 0, trail: Vec::new() }
    }

    /// A row is an object or its JSON text. One that cannot be converted will be a `bad_row`.
    pub(crate) fn record(&mut self, number: u64, row: &Bound<PyAny>) -> PyResult<Record> {
        let record = if row.is_instance_of::<PyString>() || row.is_instance_of::<PyBytes>() {
            self.json(row).map(|json| Record::from_json(number, json))
        } else {
            self.value(row, 0).map(|value| Record::from_value(number, value))
        };
        record.or_else(|error| Ok(Record::refused(number, self.problem(row.py(), error)?)))
    }

    fn json(&mut self, row: &Bound<PyAny>) -> PyResult<Vec<u8>> {
        // This spells a lone surrogate as JSON does.
        let encode = || row.call_method1(intern!(row.py(), "encode"), ("utf-8", "backslashreplace"));
        let bytes = if row.is_instance_of::<PyString>() { encode()? } else { row.clone() };
        let bytes: &[u8] = bytes.extract()?;
        self.count(bytes.len())?;
        // The first line of a file may have a byte order mark.
        Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).into())
    }

    /// Words an error with its place, unless it is one such as `KeyboardInterrupt`.
    pub(crate) fn problem(&self, py: Python, error: PyErr) -> PyResult<String> {
        if !error.is_instance_of::<PyException>(py) {
            return Err(error);
        }
        let place: String = self.trail.iter().rev().take(STEPS_SHOWN).map(String::as_str).collect();
        let separator = if place.is_empty() { "" } else { ": " };
        Ok(format!("{}{separator}{}", place.trim_start_matches('.'), error.value(py)))
    }

    pub(crate) fn value(&mut self, object: &Bound<PyAny>, depth: usize) -> PyResult<Value> {
        self.count(1)?;
        if let Ok(text) = object.cast::<PyString>() {
            self.text(text).map(Value::String)
        } else if object.is_none() {
            Ok(Value::Null)
        } else if let Ok(flag) = object.cast::<PyBool>() {
            Ok(Value::Bool(flag.is_true()))
        } else if let Ok(number) = object.cast::<PyInt>() {
            number.extract().map(Value::Int).or_else(|_| self.big_int(number))
        } else if let Ok(number) = object.cast_exact::<PyFloat>() {
            Ok(Value::Float(number.value()))
        } else if depth == MAX_DEPTH {
            Err(PyValueError::new_err(format!("it nests deeper than {MAX_DEPTH} levels, or holds itself")))
        } else {
            stacker::maybe_grow(64 << 10, 1 << 20, || self.compound(object, depth + 1))
        }
    }

    fn compound(&mut self, object: &Bound<PyAny>, depth: usize) -> PyResult<Value> {
        let py = object.py();
        if let Ok(dict) = object.cast_exact::<PyDict>() {
            // Converting a value may run code that changes the dict.
            return self.object(&dict.copy()?, depth);
        } else if object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>() {
            return self.array(object, depth);
        } else if let Ok(number) = object.cast::<PyFloat>() {
            return Ok(Value::Float(number.value()));
        } else if object.cast::<PyMapping>().is_ok() {
            return self.object(py.get_type::<PyDict>().call1((object,))?.cast()?, depth);
        }
        // `tolist` gives NumPy's finer dates as integers.
        if let Some(dtype) = object.getattr_opt(intern!(py, "dtype"))?
            && dtype.getattr_opt(intern!(py, "kind"))?.map_or(Ok(false), |kind| kind.eq("M"))?
        {
            return self.value(&object.call_method1("astype", ("str",))?, depth);
        }
        for name in CONVERTERS {
            if let Some(convert) = object.getattr_opt(name)? {
                return self.value(&convert.call0()?, depth);
            }
        }
        let is_bytes = object.is_instance_of::<PyBytes>() || object.is_instance_of::<PyByteArray>();
        if !is_bytes && object.cast::<PySequence>().is_ok() {
            return self.array(object, depth);
        }
        Err(PyTypeError::new_err(format!("JSON cannot hold a value of type `{}`", object.get_type().name()?)))
    }

    fn array(&mut self, sequence: &Bound<PyAny>, depth: usize) -> PyResult<Value> {
        let convert = |(index, element): (usize, PyResult<Bound<PyAny>>)| {
            self.value(&element?, depth).inspect_err(|_| self.trail.push(format!("[{index}]")))
        };
        sequence.try_iter()?.enumerate().map(convert).collect::<PyResult<_>>().map(Value::Array)
    }

    fn object(&mut self, dict: &Bound<PyDict>, depth: usize) -> PyResult<Value> {
        let mut entries = Vec::with_capacity(dict.len());
        for (key, value) in dict {
            let key = match self.value(&key, depth)? {
                Value::String(text) => text,
                Value::Array(_) | Value::Object(_) => {
                    return Err(PyTypeError::new_err(format!("a key cannot be a `{}`", key.get_type().name()?)));
                }
                scalar => scalar.to_string().into(),
            };
            let value = self.value(&value, depth).inspect_err(|_| self.trail.push(format!(".{key}")))?;
            entries.push((key, value));
        }
        Ok(Value::Object(entries.into()))
    }

    fn text(&mut self, string: &Bound<PyString>) -> PyResult<Text> {
        let text = if let Ok(unicode) = string.to_str() {
            Text::from(unicode)
        } else {
            let exact = string.call_method1(intern!(string.py(), "encode"), ("utf-8", "surrogatepass"))?;
            Text::from_wtf8(exact.extract()?)
        };
        self.count(text.len())?;
        Ok(text)
    }

    /// `str` refuses an integer of many digits, and `Decimal` does not.
    fn big_int(&mut self, number: &Bound<PyInt>) -> PyResult<Value> {
        let digits = number.py().import("decimal")?.call_method1("Decimal", (number,))?.str()?;
        Ok(Value::BigInt((*self.text(&digits)?).into()))
    }

    fn count(&mut self, bytes: usize) -> PyResult<()> {
        self.bytes += bytes;
        if self.bytes > self.limit {
            return Err(PyValueError::new_err(format!("the row is larger than the `row` limit, {} bytes", self.limit)));
        }
        Ok(())
    }
}

/// A result's status and score, and its line of a results file, which Python parses only if more is wanted.
pub(crate) type Answer = (&'static str, Option<f64>, Vec<u8>);

pub(crate) fn answer(result: &RowResult) -> Answer {
    let status = match result.status {
        Status::Pass => "pass",
        Status::Fail => "fail",
        Status::Error => "error",
    };
    (status, result.score, result.to_line())
}
