"""One script for each library. `exercise` calls what graders commonly call, on made-up data."""
