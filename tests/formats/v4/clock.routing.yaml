routers: [llm]
cases:
  - {id: wake, text: wake me at seven, intent: alarm}
  - {id: eggs, text: five minutes for the eggs, intent: timer}
