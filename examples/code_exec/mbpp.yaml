# The output is a whole module, and each of `test_list` is one assertion.
type: code_exec
setup_field: test_imports
tests_field: test_list
