# Build the Rust grader first: see docs/wasm.md.
type: multi
name: orders
calculate_output: 0.5 * fields + 0.25 * no_extras + 0.25 * names_order
graders:
  fields:
    type: wasm
    path: rust/target/wasm32-unknown-unknown/release/json_fields.wasm
  no_extras:
    type: python
    source: |
      def grade(sample, item):
          answer = sample.get("output_json")
          return isinstance(answer, dict) and answer.keys() <= item["expected"].keys()
  names_order:
    type: string_check
    operation: like
    input: "{{ sample.output_text }}"
    reference: "{{ item.expected.order }}"
