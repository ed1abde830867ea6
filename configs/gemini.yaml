# Google's Gemini. Needs GEMINI_API_KEY, in the environment or in a .env file.
model: gemini/gemini-3.8-flash
params:
  max_tokens: 32000  # for each reply, thinking included; only what is used is billed
  show_reasoning: true  # a summary of it, for the log and the viewer
  # reasoning_effort: low
# US dollars per million tokens.
prices: {input: 1.5, cached: 0.15, output: 7.5}
