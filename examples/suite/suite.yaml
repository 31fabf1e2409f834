# gradebox run examples/suite/suite.yaml examples/suite/outputs.jsonl
name: parcel-desk

graders:
  - id: shape
    type: json_schema
    schema:
      type: object
      required: [topic, parcel, reply]
      properties:
        topic: { type: string }
        parcel: { type: string }
        reply: { type: string }

  - id: topic
    type: choice
    requires: [shape]
    weight: 2
    response_field: sample.output_json.topic
    expected_field: topic
    choices: [late, damaged, address]
    aliases:
      late: [delay, delayed]
      damaged: [broken]

  - id: parcel
    type: exact_match
    response_field: sample.output_json.parcel
    expected_field: parcel
    strip: true

  - id: parcel_anywhere
    type: regex
    fallback_for: parcel
    pattern: '(PX-\d{5})'
    group: 1
    expected_field: parcel

  - id: brief
    type: python
    requires: [shape]
    response_field: sample.output_json.reply
    path: brief.py

test_cases:
  - { id: 1, input: "PX-20417 was due on Monday.", topic: late, parcel: PX-20417 }
  - { id: 2, input: "The vase in PX-88120 came in pieces.", topic: damaged, parcel: PX-88120 }
  - { id: 3, input: "Send PX-00731 to my office.", topic: address, parcel: PX-00731, most_words: 8 }
