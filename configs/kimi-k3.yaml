# Moonshot's Kimi K3. Needs MOONSHOT_API_KEY, in the environment or in a .env file.
# For the mainland China platform, also set MOONSHOT_API_BASE=https://api.moonshot.cn/v1.
# A new account may use about 1.5 million tokens a day, and max_tokens counts toward its limits.
model: moonshot/kimi-k3
params:
  max_tokens: 32000  # for each reply, thinking included; only what is used is billed
  # reasoning_effort: low  # low, high or max
