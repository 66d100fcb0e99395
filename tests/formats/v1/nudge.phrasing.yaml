# Model-labelled.
language: ru
moods: [neutral]
addressee: masculine
address: informal
cases:
  - {id: water, input: {rule: water, hours: 3}, topic: [вода], quantities: [3 hours]}
  - {id: rest, input: {rule: rest}}
