# OpenAI's GPT. Needs OPENAI_API_KEY, in the environment or in a .env file.
# "responses/" fixes the route on which the model keeps its reasoning between turns.
model: openai/responses/gpt-6.2-sol
params:
  max_tokens: 32000  # for each reply, reasoning included; only what is used is billed
  show_reasoning: true  # a summary of it, for the log and the viewer
  # reasoning_effort: low
