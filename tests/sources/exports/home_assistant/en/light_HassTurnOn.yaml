language: en
tests:
- sentences: [light up the hall, hall lights on]
  intent:
    name: HassTurnOn
    slots: {area: Hall}
