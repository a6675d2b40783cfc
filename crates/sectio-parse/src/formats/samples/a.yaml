# Tide tables
kind: Service
base: &base
  café: 'it''s' # a remark
  "quoted key": !!str 1
jobs:
  <<: *base
  steps:
  - uses: checkout
  - name: Run
    run: |
      echo "a: b"
  - [1, {a: b}]
  ? [complex]
  : value
empty:
---
kind: Deployment
text: >-
  folded
