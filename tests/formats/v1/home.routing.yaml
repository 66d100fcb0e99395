# Model-labelled.
routers: [steady, noisy]
labels: [act, chat, query]
mutating: [act]
clarify_labels: [oos]
seeds: [query.txt]
heldout: {match: near, similarity: 0.8, on_leak: report}
ratchet: cases
prices: {noisy: {input: 1.0, output: 5.0}}
request: {invariant: [tools], by_intent: {chat: {tool_choice: none}}}
gates:
  - {metric: intent_accuracy, each: intent, ratchet: true}
  - {metric: full_accuracy, router: noisy, against: steady, slack: 0.5}
  - {metric: destructive, band: clear, max: 1}
cases:
  - {id: alarm, text: разбуди в семь, intent: act, slots: {time: 07:00}, lang: ru, tags: [hard]}
  - {id: oven, text: "is the oven off?", intent: query, band: clear, note: a question about state}
  - {id: yes, text: yes please, intent: act, tolerated: [chat], history: [{role: assistant, content: "Close it?"}]}
  - {text: ну то самое, clarify: true, context: {room: 2}}
