# An answer should read like the reference, and give the same figures.
type: multi
name: answer
pass_threshold: 0.5
calculate_output: 0.75 * wording + 0.25 * figures
graders:
  wording:
    type: text_similarity
    input: "{{ sample.output_text }}"
    reference: "{{ item.reference }}"
    evaluation_metric: rouge_1
  figures:
    type: python
    source: |
      import re

      def grade(sample, item):
          given, wanted = (re.findall(r"\d+", text) for text in (sample["output_text"], item["reference"]))
          # This fails on an empty answer, so that the example has errors to show.
          print("opens with", sample["output_text"].split()[0])
          return {"score": given == wanted, "reason": f"gives {given}, and the reference gives {wanted}"}
