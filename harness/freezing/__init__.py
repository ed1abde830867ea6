"""What makes a protocol frozen: the canned conversation, the git tags, and which code is playing."""
