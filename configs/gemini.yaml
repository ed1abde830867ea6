# Google's Gemini. Needs GEMINI_API_KEY, in the environment or in a .env file.
model: gemini/gemini-3.8-flash
params:
  max_tokens: 32000  # for each reply, thinking included; only what is used is billed
  # reasoning_effort: low
