routers: [agent, echoing]
replay: [agent, echoing]
mutating: [unlock]
cases:
  - {text: turn the lights on, intent: lights}
  - {id: both, text: lights on and unlock, calls: [lights, {intent: unlock, slots: {door: back}}]}
  - {id: question, text: "did anyone unlock it?", forbidden: [unlock]}
