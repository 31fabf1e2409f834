//! What needs no trained data. The integration tests compare every metric with its Python library.

use std::num::NonZeroU8;
use std::time::Duration;

use super::*;

fn words(text: &str) -> String {
    let words = words::tokenise(text, &Punkt::default(), &Budget::unlimited()).unwrap();
    words.split_whitespace().collect::<Vec<_>>().join("|")
}

#[test]
fn a_newline_switches_the_tokeniser() {
    assert_eq!(words("pi is 3.14, it's (1) 10-20"), "pi|is|3.14|,|it|'s|(|1|)|10-20");
    assert_eq!(words("pi is 3.14, it's (1) 10-20\n"), "pi|is|3.14,|it|'|s|(1)|10-20");
}

#[test]
fn words_of_any_length_get_equal_numbers_only_when_equal() {
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..300 {
        let mut word = |_| "a".repeat(random.usize(..20)) + random.choice(["", "\0", "b"]).unwrap();
        let text = (0..30).map(&mut word).collect::<Vec<_>>().join(" ");
        let numbered = Numbered::new(text.as_bytes(), text.as_bytes(), &Budget::unlimited()).unwrap();
        let words: Vec<_> = text.split_ascii_whitespace().collect();
        let first_words = words.iter().map(|word| words.iter().position(|other| other == word));
        let numbers = &numbered.reference;
        assert!(first_words.eq(numbers.iter().map(|number| numbers.iter().position(|other| other == number))));
        assert_eq!(&numbered.candidate, numbers);
    }
}

#[test]
fn any_text_scores_from_zero_to_one() {
    let punkt = Punkt::default();
    let metrics = [
        Metric::FuzzyMatch,
        Metric::Bleu(&punkt),
        Metric::Gleu(&punkt),
        Metric::RougeN(NonZeroU8::MIN),
        Metric::RougeL,
    ];
    let alphabet: Vec<char> = "aAt1  ...,?!'\"`)-é«»\u{A0}\n東".chars().collect();
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..5000 {
        let [a, b] =
            [(); 2].map(|()| (0..random.usize(..14)).filter_map(|_| random.choice(&alphabet)).collect::<String>());
        for metric in metrics {
            let score = metric.score(&a, &b, &Budget::unlimited()).unwrap();
            assert!((0.0..=1.0).contains(&score), "{a:?} against {b:?} gave {score}");
        }
    }
}

#[test]
fn long_texts_stop_at_the_limits() {
    let punkt = Punkt::default();
    let (a, b) = ("One two. ".repeat(50_000), "Two, one! ".repeat(50_000));
    for metric in [Metric::FuzzyMatch, Metric::Bleu(&punkt), Metric::RougeL] {
        assert_eq!(metric.score(&a, &b, &Budget::new(Duration::ZERO, usize::MAX)), Err(Refusal::OutOfTime));
        assert_eq!(metric.score(&a, &b, &Budget::new(Duration::MAX, 1 << 20)), Err(Refusal::OutOfMemory));
    }
}
