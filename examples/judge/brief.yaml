# gradebox run brief.yaml answers.jsonl
# A judge in the hosted format rates each answer from 1 to 5, and Python halves the reward of a long one.
type: multi
name: reward
calculate_output: (quality - 1) / 4 * brevity
graders:
  quality:
    type: score_model
    model: gpt-4o-mini
    range: [1, 5]
    sampling_params: {temperature: 0}
    input:
      - role: system
        content: "Rate the answer against the reference: 5 says the same, 3 leaves something out, 1 is wrong."
      - role: user
        content: "Reference: {{ item.ideal }}\nAnswer: {{ sample.output_text }}"
  brevity:
    type: python
    source: |
      def grade(sample, item):
          return 1 if len(sample["output_text"].split()) <= 20 else 0.5
