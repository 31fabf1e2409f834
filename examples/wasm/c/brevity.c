// Scores 1 for an answer of up to 12 words, and less for a longer one. It is a plain WASI command: the row
// comes on standard input, and the result goes to standard output.

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { MOST_WORDS = 12 };

// Reads up to the opening quote of `sample.output_text`. The row is compact JSON that begins with `sample`.
static bool find_output(void) {
    static const char key[] = "\"output_text\":\"";
    size_t matched = 0;
    int depth = 0;
    bool in_string = false, escaped = false;
    for (int c; (c = getchar()) != EOF;) {
        matched = depth == 2 && c == key[matched] && (matched > 0 || !in_string) ? matched + 1 : 0;
        if (matched == strlen(key)) return true;
        if (!in_string && c == '{') depth++;
        if (!in_string && c == '}' && --depth == 1) break;
        if (c == '"' && !escaped) in_string = !in_string;
        escaped = c == '\\' && !escaped;
    }
    return false;
}

// Counts the words up to the string's closing quote.
static int count_words(void) {
    int words = 0;
    bool in_word = false;
    for (int c; (c = getchar()) != EOF && c != '"';) {
        bool space = c == '\\' ? strchr("nrt", getchar()) != NULL : c == ' ';
        words += !space && !in_word;
        in_word = !space;
    }
    return words;
}

int main(void) {
    if (!find_output()) {
        fputs("the row has no output_text\n", stderr);
        return 1;
    }
    int words = count_words();
    double score = words <= MOST_WORDS ? 1 : (double)MOST_WORDS / words;
    printf("{\"score\": %.17g, \"reason\": \"%d words\"}\n", score, words);
}
