"""PyYAML: reading a model's document, good or bad, and writing one."""

import contextlib

import yaml

_DOCUMENT = """
# A comment
name: "Rain gauge"
size: {width: 2.5, depth: 0x10, tags: [a, 'b', ~, true]}
checked: 2024-03-05 10:00:00
parts:
  - &part
    id: 7
    note: |
      two
      lines
  - <<: *part
    note: >-
      folded
"""


def exercise() -> None:
    found = yaml.safe_load(_DOCUMENT)
    yaml.load(_DOCUMENT, yaml.FullLoader), list(yaml.safe_load_all('{"a": [1, -2.0e+3, null]}\n---\nb'))
    yaml.safe_dump(found, sort_keys=True), yaml.dump(found, default_flow_style=False, allow_unicode=True)
    with contextlib.suppress(yaml.YAMLError):
        yaml.safe_load("a: [1\nb: }")
