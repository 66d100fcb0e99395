language: en
tests:
- sentences: [make the lamp red]
  slots: {name: Lamp, color: red}
