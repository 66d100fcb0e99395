# What `draft --server` sends. A small model follows worked examples much better than rules.
system: >-
  You write realistic messages that people send to an assistant, as test data.
  Write in the language of the tool's description. Reply in JSON.
requests: >-
  Write {count} different messages in which a user tells the assistant to do this.
  Each message says every argument's value.
near_misses: >-
  Write {count} remarks or general questions on this topic. The user does NOT want the assistant to do it.

examples:
  - tool:
      name: order_pizza
      description: Orders pizzas for delivery.
      parameters:
        type: object
        properties: {topping: {type: string}, count: {type: integer}}
        required: [topping, count]
    requests:
      - text: Get me 2 pepperoni pizzas
        arguments: {topping: pepperoni, count: 2}
      - text: I'm starving, can you have one mushroom pizza sent over?
        arguments: {topping: mushroom, count: 1}
      - text: we need four with ham for tonight
        arguments: {topping: ham, count: 4}
    near_misses:
      - text: The pizza I had yesterday was cold.
      - text: Which country invented pizza?

  - tool:
      name: delete_photo
      description: Deletes a photo from the gallery.
      parameters:
        type: object
        properties: {title: {type: string}}
        required: [title]
    requests:
      - text: Remove the photo called sunset
        arguments: {title: sunset}
      - text: I don't want the birthday cake picture any more, bin it
        arguments: {title: birthday cake}
      - text: could you erase passport scan?
        arguments: {title: passport scan}
    near_misses:
      - text: My sister once deleted all her photos by accident.
      - text: Why do photos take up so much space?
