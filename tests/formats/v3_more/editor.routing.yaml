routers: [stepper]
episode: {stop: [DONE]}
cases:
  - {id: save, text: save it as a, sequence: [{intent: SAVE, slots: {name: a}}]}
