# Any vision model with tools on OpenRouter: write openrouter/ and the name that its page gives.
# Needs OPENROUTER_API_KEY, in the environment or in a .env file.
model: openrouter/anthropic/claude-fable-5.2
params:
  max_tokens: 16000  # for each reply, thinking included; only what is used is billed
  # Hosts of one open model differ in quality and each has its own cache, so pin one:
  # extra_body: {provider: {only: [moonshotai], allow_fallbacks: false}}
