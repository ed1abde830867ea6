# A vision model on this machine, with the tool parser that its model card names:
#   vllm serve Qwen/Qwen3-VL-8B-Instruct --enable-auto-tool-choice --tool-call-parser hermes --max-model-len 65536
model: hosted_vllm/Qwen/Qwen3-VL-8B-Instruct  # after the first slash, the name that vLLM serves
api_base: http://127.0.0.1:8000/v1
params:
  max_tokens: 4000
prices: {input: 0, output: 0}
