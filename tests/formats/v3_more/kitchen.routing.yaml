routers: [moody]
noisy: {moody: {repeats: 3}}
variants: [typos, speech]
cases: [kitchen.csv]
