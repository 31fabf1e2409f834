use std::time::Duration;

use super::*;

fn request(header: [u8; 4], queries: u32, numbers: [f64; 4], texts: &[&[u8]]) -> Vec<u8> {
    let numbers = numbers.map(f64::to_le_bytes).concat();
    [&header[..], &queries.to_le_bytes(), &numbers, &texts.join(&0xFF)].concat()
}

fn letters(random: &mut fastrand::Rng, length: usize) -> Vec<u8> {
    (0..length).map(|_| random.u8(b'a'..=b'z')).collect()
}

#[test]
fn a_ratio_is_light_and_comes_back_as_a_double() {
    let request = request([0, 0, 0, 1], 1, [0.0; 4], &[b"AB_cd", b"ab ce"]);
    assert_eq!(call(&request, &Budget::unlimited()), Ok(80f64.to_le_bytes().to_vec()));
    assert!(!is_heavy(&request));
    assert_eq!(call(&request[..20], &Budget::unlimited()), Err(Refusal::Malformed));
}

#[test]
fn arbitrary_requests_are_answered_or_called_malformed() {
    let mut random = fastrand::Rng::with_seed(3);
    let numbers = [0.0, 1.0, 0.5, -1.0, 99.0, 1e300, f64::NAN, f64::INFINITY];
    let mut answered = 0;
    for _ in 0..30_000 {
        let header = [random.u8(..6), random.u8(..11), random.u8(..6), random.u8(..2)];
        let byte = |_| *random.choice(b"aaabb  0\x00\x80\xA0\xC2\xE0\xF4\xFD\xFE\xFF").unwrap();
        let body: Vec<u8> = (0..24).map(byte).collect();
        let texts = [&body[..random.usize(..12)], &body[random.usize(12..=24)..]];
        let request = request(header, random.u32(..3), [(); 4].map(|()| random.choice(numbers).unwrap()), &texts);
        assert!(!is_heavy(&request));
        match call(&request, &Budget::unlimited()) {
            Ok(_) => answered += 1,
            Err(refusal) => assert_eq!(refusal, Refusal::Malformed),
        }
    }
    assert!(answered > 5000);
}

#[test]
fn every_quadratic_kernel_stops_when_time_is_up() {
    let mut random = fastrand::Rng::with_seed(4);
    let (a, b) = (letters(&mut random, 100_000), letters(&mut random, 200_000));
    let scorers = (0..10).map(|number| [0, number, 0, 0]);
    let distances = [0, 1, 3, 4, 5].map(|number| [0, number, 1, 0]);
    for header in scorers.chain(distances).chain([[2, 0, 0, 0], [3, 0, 0, 0], [3, 1, 0, 0]]) {
        let request = request(header, 1, [0.0, 2.0, 3.0, 4.0], &[&a, &b]);
        let budget = Budget::new(Duration::from_millis(1), usize::MAX);
        assert_eq!(call(&request, &budget), Err(Refusal::OutOfTime), "{header:?}");
        assert!(is_heavy(&request));
    }
}

#[test]
fn quadratic_memory_is_refused() {
    let budget = Budget::new(Duration::MAX, 4 << 20);
    let matrix = request([0; 4], 1000, [0.0; 4], &[&[0xFF; 1999]]);
    assert_eq!(call(&matrix, &budget), Err(Refusal::OutOfMemory));
    let script = request([3, 1, 0, 0], 1, [0.0; 4], &[&[b'a'; 8000], &[b'b'; 8000]]);
    assert_eq!(call(&script, &budget), Err(Refusal::OutOfMemory));
}
