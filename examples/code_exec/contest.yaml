# The output is a program that reads standard input.
type: code_exec
test_inputs_field: inputs
expected_field: outputs
timeout: 2
