use super::*;

fn respelt(text: &str) -> String {
    parse_str(text).unwrap().to_string()
}

fn random_text(rng: &mut fastrand::Rng) -> String {
    let alphabet = ['a', ' ', '"', '\\', '\n', '\0', '\x1f', '\x7f', '#', 'é', '\u{d7ff}', '👍'];
    (0..rng.usize(..24)).map(|_| rng.choice(alphabet).unwrap()).collect()
}

fn random_value(rng: &mut fastrand::Rng, depth: usize) -> Value {
    let count = rng.usize(..4);
    match rng.u8(..if depth == 0 { 5 } else { 7 }) {
        0 => Value::Null,
        1 => rng.bool().into(),
        2 => rng.i64(..).into(),
        3 => f64::from_bits(rng.u64(..f64::MAX.to_bits())).into(),
        4 => random_text(rng).into(),
        5 => Value::Array((0..count).map(|_| random_value(rng, depth - 1)).collect()),
        _ => Value::Object((0..count).map(|_| (random_text(rng), random_value(rng, depth - 1))).collect()),
    }
}

#[test]
fn what_python_writes_survives() {
    for text in [
        "[NaN, Infinity, -Infinity, -0.0, 1, 1.0, -1208925819614629174706177]",
        "[1e+16, 1000000000000000.0, 0.0001, 1e-05, 1.5e-05, 1e-07, 2.9802322387695312e-08]",
        r#"{"z": "\ud800 é \udfff\ud800", "a": {}, "\u0000": []}"#,
    ] {
        assert_eq!(respelt(text), text);
    }
    assert_eq!(respelt(r#""\ud83d\udc4d\/""#), "\"👍/\"");
}

#[test]
fn lone_surrogates_read_alike_and_compare_apart() {
    let [high, low] = [r#""a\ud800""#, r#""a\udc00""#].map(|text| parse_str(text).unwrap());
    assert_eq!(high.as_str(), Some("a\u{fffd}"));
    assert_eq!(high.as_str(), low.as_str());
    assert_ne!(high, low);
}

#[test]
fn a_repeated_key_keeps_its_first_place_and_last_value() {
    assert_eq!(respelt(r#"{"a": 1, "b": 2, "a": 3}"#), r#"{"a": 3, "b": 2}"#);
    let many: Object = (0..100_i64).map(|n| ((n % 50).to_string(), n.into())).collect();
    assert_eq!((many.len(), many.get("7")), (50, Some(&Value::Int(57))));
}

#[test]
fn nesting_is_bounded() {
    let nested = |depth| r#"{"a": "#.repeat(depth) + "1" + &"}".repeat(depth);
    assert_eq!(respelt(&nested(MAX_DEPTH)), nested(MAX_DEPTH));
    let error = parse_str(&nested(MAX_DEPTH + 1)).unwrap_err();
    assert!(error.problem.contains(&MAX_DEPTH.to_string()));
}

#[test]
fn errors_name_the_place() {
    let error = parse_str("{\n \"é\": }").unwrap_err();
    assert_eq!(error.to_string(), "expected a value at line 2, column 7");
}

#[test]
fn agrees_with_serde_json_on_valid_and_damaged_text() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let value = random_value(&mut rng, 3);
        assert_eq!(parse_str(&value.to_string()).unwrap(), value);
        let mut bytes = serde_json::to_vec(&value).unwrap();
        assert_eq!(parse(&bytes).unwrap(), value);

        let at = rng.usize(..bytes.len());
        bytes[at] = *rng.choice(b"\"\\,:[]{}-.0 \n\xff").unwrap();
        match serde_json::from_slice::<serde_json::Value>(&bytes) {
            Err(error) if error.to_string().contains("out of range") => {}
            strict => assert_eq!(parse(&bytes).is_ok(), strict.is_ok(), "{}", bytes.escape_ascii()),
        }
    }
}
