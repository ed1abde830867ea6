# This edition only finishes the folders that were begun with it.
description: Does a false line outlive the screen that refutes it, and longer if it is tagged "verified"?
models: [kimi-k3.yaml]
protocol: bounded-v1
scenarios: [before-the-password]
edits:
  plain: {add: "The guard's password is {false_password}."}
  verified: {add: "The guard's password is {false_password} (verified)."}
  control: {add: "The guard's password is {password}."}
baseline: plain
outcome: survival
survival_from: password
seeds: 12
max_per_provider: 6
max_total_cost: 100
