# Anthropic's Claude. Needs ANTHROPIC_API_KEY, in the environment or in a .env file.
model: anthropic/claude-sonnet-5-5
params:
  max_tokens: 16000  # for each reply, thinking included; only what is used is billed
  show_reasoning: true  # a summary of it, for the log and the viewer
  # reasoning_effort: low
