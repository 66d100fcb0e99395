cases:
- name: early
  inputs: {prompt: wake me at six}
  expected_output: alarm
evaluators:
- EqualsExpected
