extends: assisted-v1
yardstick: {stuck_reminder: false, knowledge_reminder: false}
