package config

import "github.com/autosure/autosure/state/fact"

// MaxHours is how far back history can be asked for.
const MaxHours = 1_000_000

// Learning holds the sections that govern proposals.
type Learning struct {
	SkillGeneration SkillGeneration `toml:"skill_generation"`
	Privacy         Privacy         `toml:"privacy"`
	Propose         Propose         `toml:"propose"`
}

// SkillGeneration is the section [skill_generation]: who writes skills. Keys come only from the environment.
type SkillGeneration struct {
	RequireLLM bool   `toml:"require_llm_implementation" help:"when false, a script may come from a plain template if no model is usable"`
	Provider   string `toml:"provider" trust:"true" help:"who reads history and writes skills: compatible, deepseek, openai, openclaw or agent (default: the first that is set up and allowed)"`
	Model      string `toml:"model" help:"the provider's model (default: the provider's usual one)"`
	BaseURL    string `toml:"base_url" trust:"true" help:"the address of an OpenAI-compatible API"`
	MaxRepairs int    `toml:"max_repairs" help:"how often a skill that fails its tests goes back to its author, up to 10"`
}

// Privacy is the section [privacy].
type Privacy struct {
	AllowNetworkExport bool `toml:"allow_network_export" trust:"true" help:"let redacted history go to a model that is not on this machine"`
}

// Propose is the section [propose]: what is read, and where results are published.
type Propose struct {
	Weekly       bool     `toml:"weekly" trust:"true" help:"have the watcher make proposals once a week; it never approves them"`
	Hours        int      `toml:"hours" help:"how many hours of history to read"`
	Sources      []string `toml:"sources" help:"which kinds of history to read: journal, markdown, claude, codex or openclaw (default: all)"`
	MaxReadKB    int      `toml:"max_read_kb" help:"how many kilobytes of history a model reads in one propose; 0 is none"`
	SkillsDirs   []string `toml:"skills_dirs" help:"the folders of the repository that each get a copy of a skill (default: .agents/skills and .claude/skills, or for OpenClaw skills)"`
	DocumentsDir string   `toml:"documents_dir" help:"the folder of the repository that holds AGENTS.md, IDENTITY.md, SOUL.md and USER.md"`
}

func defaultLearning() Learning {
	return Learning{
		SkillGeneration: SkillGeneration{RequireLLM: true, MaxRepairs: 2},
		Propose:         Propose{Hours: 168, MaxReadKB: 1000, DocumentsDir: "."},
	}
}

func (l Learning) rules() []rule {
	return []rule{
		{l.SkillGeneration.MaxRepairs < 0 || l.SkillGeneration.MaxRepairs > 10,
			fact.Of("skill_generation.max_repairs must be from 0 to 10")},
		{l.Propose.Hours < 1 || l.Propose.Hours > MaxHours, fact.Of("propose.hours must be from 1 to 1000000")},
		{l.Propose.MaxReadKB < 0 || l.Propose.MaxReadKB > 100_000, fact.Of("propose.max_read_kb must be from 0 to " +
			"100000")},
		{l.Propose.SkillsDirs != nil && len(l.Propose.SkillsDirs) == 0,
			fact.Of(`propose.skills_dirs needs a folder, like [".agents/skills"]`)},
	}
}
