"""The players: hosted and local models through litellm, keyless scripted ones, and plug-ins."""
