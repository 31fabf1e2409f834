//! Scores model output with code that nobody has to trust.
