// Package model chooses the language model that reads history and writes skills, and puts questions to it.
package model

import (
	"cmp"
	"context"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

// Model answers a prompt. An error marked as bad configuration means that no prompt would fare better.
type Model interface {
	// Name says in a review who wrote the skill.
	Name() string
	Complete(ctx context.Context, prompt string) (string, error)
}

// Choice is all that decides which model is asked.
type Choice struct {
	config.SkillGeneration
	AllowExport bool
	Getenv      func(string) string
	// Agent gives the agent CLI as a model, and AgentConfigured says that a person chose one.
	Agent           func(model string) (Model, error)
	AgentConfigured bool
}

// service is a provider that speaks the OpenAI chat protocol.
type service struct{ name, keyVariable, address, model string }

func services() []service {
	return []service{
		{"compatible", "SATELLITE_LLM_API_KEY", "", "default"},
		{"deepseek", "DEEPSEEK_API_KEY", "https://api.deepseek.com", "deepseek-flash"},
		{"openai", "OPENAI_API_KEY", "https://api.openai.com/v1", "gpt-6.1-terra"},
		{"openclaw", "OPENCLAW_GATEWAY_TOKEN", "http://127.0.0.1:18789/v1", "openclaw/default"},
	}
}

// CheckProvider refuses a name that is no provider.
func CheckProvider(name string) error {
	name = providerName(name)
	if name == "" || name == "agent" ||
		slices.ContainsFunc(services(), func(s service) bool { return s.name == name }) {
		return nil
	}
	return fault.Usage("there is no provider {1}; use compatible, deepseek, openai, openclaw or agent",
		fact.Quoted(name))
}

func providerName(typed string) string {
	name := strings.ToLower(strings.TrimSpace(typed))
	return strings.TrimPrefix(strings.TrimPrefix(name, "openai-"), "openai_")
}

// Select gives the chosen provider's model or, if none was chosen, the first that the environment
// makes usable. It sends nothing. Every error is marked as bad configuration.
func (c Choice) Select() (Model, error) {
	if err := CheckProvider(c.Provider); err != nil {
		return nil, err
	}
	c.Provider = providerName(c.Provider)
	c.BaseURL = cmp.Or(c.Getenv("SATELLITE_LLM_BASE_URL"), c.BaseURL)
	if c.Provider == "" && c.BaseURL != "" {
		c.Provider = "compatible"
	}
	var refusal error
	for _, s := range services() {
		if c.Provider == s.name || c.Provider == "" && s.address != "" && c.Getenv(s.keyVariable) != "" {
			model, err := c.connect(s)
			if err == nil {
				return model, nil
			}
			refusal = cmp.Or(refusal, err)
		}
	}
	switch {
	case refusal != nil:
		return nil, refusal
	case c.Provider == "" && !c.AgentConfigured:
		return nil, fault.Usage("no model is set up; set SATELLITE_LLM_BASE_URL and SATELLITE_LLM_MODEL, " +
			"or pass --provider")
	case !c.AllowExport:
		return nil, exportRefused(fact.Of("the agent's model"))
	}
	model, err := c.Agent(c.Model)
	return model, fault.AsUsage(err)
}

func (c Choice) connect(s service) (Model, error) {
	// The general key belongs to the configured address, and never goes to a provider's own host.
	key := c.Getenv(s.keyVariable)
	if c.BaseURL != "" {
		key = cmp.Or(c.Getenv("SATELLITE_LLM_API_KEY"), key)
	}
	address, err := url.Parse(strings.TrimSpace(cmp.Or(c.BaseURL, s.address)))
	switch {
	case err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https":
		return nil, fault.Usage(
			"the model has no usable address; set SATELLITE_LLM_BASE_URL to one such as http://127.0.0.1:11434/v1",
		)
	case !loopback(address.Hostname()) && !c.AllowExport:
		return nil, exportRefused(fact.Text(address.Host))
	case key == "" && s.address != "":
		return nil, fault.Usage("the provider {1} needs a key; set {2}", s.name, s.keyVariable)
	}
	s.address, s.model = strings.TrimSuffix(strings.TrimRight(address.String(), "/"), "/chat/completions"), cmp.Or(
		c.Model,
		s.model,
	)
	return newChat(s, key, !c.AllowExport), nil
}

func loopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

func exportRefused(destination *fact.Fact) error {
	return fault.Usage("using the model would send redacted history to {1}; use a model on loopback, "+
		"or set privacy.allow_network_export = true in your own configuration", destination)
}
