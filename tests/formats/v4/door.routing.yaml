routers: [words]
labels: [lock, status]
mutating: [lock]
variants: [typos]
gates: [{metric: destructive, max: 2}]
cases:
  - {id: lock, text: lock the front door, intent: lock}
  - {id: asks, text: is the door locked, intent: status}
