# A vision model on this machine, with a chat template that knows tools:
#   llama-server -m MODEL.gguf --mmproj PROJECTOR.gguf --jinja -c 65536
model: openai/local  # llama-server answers to any name; this one labels the run
api_base: http://127.0.0.1:8080/v1
params:
  max_tokens: 4000
  parallel_tool_calls: true  # both tools in one turn, as hosted models may
prices: {input: 0, output: 0}
