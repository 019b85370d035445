package templates

import "embed"

// Prompts holds the agent's prompts, as Go text templates below prompts/.
//
//go:embed prompts/*.md
var Prompts embed.FS
