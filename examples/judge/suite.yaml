# gradebox run suite.yaml answers.jsonl
graders:
  - id: correct
    type: model_graded
    prompt: |
      A passenger asked: {{ input }}
      The right answer is: {{ ideal }}
      Give 1 if the response agrees with it in full, 0.5 if it leaves something out, and 0 if it is wrong.

  - id: complete
    type: fact
    expected_field: facts

  - id: tone
    type: label
    prompt: How does this response treat the passenger?
    labels: [polite, curt, rude]
    passing_labels: [polite, curt]

  - id: meaning
    type: semantic_similarity
    threshold: 0.7
