# Codex uses this skill only when a person names it.
policy:
  allow_implicit_invocation: false
