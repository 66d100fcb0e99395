prompts: ["Name the intent of this message: {{message}}"]
tests:
- vars: {message: where is my refund}
  assert:
  - {type: latency, threshold: 500}
  - {type: equals, value: billing}
