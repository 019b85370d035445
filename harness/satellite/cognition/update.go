// Package cognition finds, in what the person said, things that the agent's cognition documents should say.
package cognition

// Document is the file name of a cognition document.
type Document string

// The only documents that an update can go to.
const (
	Identity Document = "IDENTITY.md" // the agent's persona
	Soul     Document = "SOUL.md"     // its values and tone
	Agents   Document = "AGENTS.md"   // working rules
	User     Document = "USER.md"     // facts about the person
)

// Documents lists all four.
func Documents() []Document { return []Document{Identity, Soul, Agents, User} }

// Update is one line to add to a document.
type Update struct {
	Document Document
	// Text is one plain sentence, without a list marker.
	Text       string
	Confidence float64
	Reason     string
	// Evidence holds record ids, one for each conversation.
	Evidence    []string
	Fingerprint string
}
