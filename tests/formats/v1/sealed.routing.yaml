# Model-labelled.
sealed: true
routers: [agent]
cases: [{text: press the button, intent: CLICK}, {text: never mind, intent: DONE, tags: [short]}]
