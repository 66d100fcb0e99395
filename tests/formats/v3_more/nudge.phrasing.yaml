language: ru
cases:
  - {input: {say: Выпей воды.}}
  - {input: {say: Drink water.}}
  - {id: canned, input: {say: Есть дело., canned: true}}
