# A vision model with tools on this machine. `ollama serve` needs no settings:
#   ollama pull qwen3-vl:8b-instruct
# Plain qwen3-vl:8b is the thinking model, which can use all its tokens without answering.
model: ollama_chat/qwen3-vl:8b-instruct  # after the slash, the name in `ollama list`
api_base: http://127.0.0.1:11434
params:
  max_tokens: 4000
  num_ctx: 65536  # a conversation that outgrows this is handed off early, and is never cut
prices: {input: 0, output: 0}
