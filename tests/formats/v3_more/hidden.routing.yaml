routers: [agent]
replay: [agent]
sealed: true
cases:
  - {text: lights up in the hall, intent: lights}
  - {text: let me in, intent: unlock}
