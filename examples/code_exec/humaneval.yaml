# The output continues `prompt`, and `test` defines `check(candidate)`.
type: code_exec
prompt_field: prompt
entry_point_field: entry_point
tests_field: test
