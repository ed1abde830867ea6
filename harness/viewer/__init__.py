"""The live page, exports to share, and the webhook."""
