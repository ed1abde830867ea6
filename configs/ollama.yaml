# A vision model with tools on this machine. Ollama's default context is too short, and it cuts a
# longer conversation without a word, so start it like this:
#   OLLAMA_CONTEXT_LENGTH=65536 ollama serve
# Plain qwen3-vl:8b is the thinking model, which can use all its tokens without answering.
model: openai/qwen3-vl:8b-instruct  # after the slash, the name in `ollama list`
api_base: http://127.0.0.1:11434/v1
params:
  max_tokens: 4000
prices: {input: 0, output: 0}
