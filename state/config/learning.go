package config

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
	// RequireLLM refuses to fall back on a plain template when no model is usable.
	RequireLLM bool `toml:"require_llm_implementation"`
	// Provider is compatible, deepseek, openai, openclaw or agent. When empty, the environment decides.
	Provider string `toml:"provider" trust:"true"`
	Model    string `toml:"model"`
	BaseURL  string `toml:"base_url" trust:"true"`
	// MaxRepairs bounds how often a failed skill goes back to its author.
	MaxRepairs int `toml:"max_repairs"`
}

// Privacy is the section [privacy].
type Privacy struct {
	// AllowNetworkExport lets redacted history go to a model that is not on loopback.
	AllowNetworkExport bool `toml:"allow_network_export" trust:"true"`
}

// Propose is the section [propose]: what is read, and where results are published.
type Propose struct {
	// Weekly has the watcher make proposals once a week. It never approves them.
	Weekly  bool     `toml:"weekly" trust:"true"`
	Hours   int      `toml:"hours"`
	Sources []string `toml:"sources"`
	// MaxReadKB bounds the history that one propose has a model read. With 0 it reads none.
	MaxReadKB int `toml:"max_read_kb"`
	// SkillsDirs each get a copy of a skill. Like DocumentsDir, they lie inside the repository.
	// When it is not set, the kind of workspace decides.
	SkillsDirs   []string `toml:"skills_dirs"`
	DocumentsDir string   `toml:"documents_dir"`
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
			"skill_generation.max_repairs must be from 0 to 10"},
		{l.Propose.Hours < 1 || l.Propose.Hours > MaxHours, "propose.hours must be from 1 to 1000000"},
		{l.Propose.MaxReadKB < 0 || l.Propose.MaxReadKB > 100_000, "propose.max_read_kb must be from 0 to 100000"},
		{l.Propose.SkillsDirs != nil && len(l.Propose.SkillsDirs) == 0,
			`propose.skills_dirs needs a folder, like [".agents/skills"]`},
	}
}
