# Most of the score is for citing the right document, and the rest for keeping the answer short.
type: multi
name: cited_answer
pass_threshold: 0.75
calculate_output: 0.75 * cites + 0.25 * brief
graders:
  cites:
    type: string_check
    input: "{{ sample.output_json.source }}"
    reference: "{{ item.source }}"
    operation: eq
  brief:
    type: python
    source: |
      def grade(sample, item):
          reply = sample.get("output_json")
          answer = reply.get("answer") if isinstance(reply, dict) else None
          return isinstance(answer, str) and 0 < len(answer.split()) <= 8
