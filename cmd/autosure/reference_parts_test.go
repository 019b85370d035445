package main

import (
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/autosure/autosure/harness/doctor"
	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/harness/report"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fault"
)

// referenceParts gives the generator of each marked part of docs/reference.md.
func referenceParts(s source) map[string]generator {
	values := func(kind string) [][]string { return names("", s.ofType(kind)) }
	blocks := func(members ...string) [][]string { return names("", s.beside(members...)) }
	return map[string]generator{
		"commands":       fixed(commandSections()),
		"run options":    fixed(runOptionSections()),
		"resuming":       fixed(resumingTable()),
		"configuration":  fixed(configurationTable()),
		"trust settings": fixed(trustSettings()),
		"exit codes":     described(exitCodes(s), "Code", "Means"),
		"statuses":       described(values("state.Status"), "Status", "Means"),
		"run reasons":    described(blocks("state.Repaired", "recovery.Cooldown"), "Reason", "Status", "When"),
		"verdicts":       described(blocks("state.Kept"), "Verdict", "Means", "Counts towards `--rounds`"),
		"round reasons":  described(blocks("state.VerifyFailed"), "Reason", "Means"),
		"causes":         described(values("state.Cause"), "Cause", "Means", "Then"),
		"evidence":       described(values("state.Evidence"), "Evidence", "Means"),
		"attention":      described(values("state.AttentionKind"), "Kind", "Names"),
		"task statuses":  described(values("state.ItemStatus"), "Status", "Means"),
		"task reasons":   described(blocks("state.NeedsFailedTask", "plan.SystemFolder"), "Reason", "Means"),
		"last lines":     described(names("AUTOSURE: ", s.ofType("state.Claim")), "Line", "Means"),
		"environment":    described(names("", s.variables), "Variable", "For", "Holds"),
		"toml commands":  described(tomlCommands(s), "`command`", "Other keys", "Does"),
		"reply":          jsonTable[inbox.Reply](),
		"json run":       jsonTable[state.RunStatus](),
		"json round":     jsonTable[state.RoundStatus](),
		"json overview":  jsonTable[state.Overview](),
		"json report":    jsonTable[report.Summary](),
		"json doctor":    jsonTable[doctor.Report](),
	}
}

// typed matches what a help text quotes from a command line or a file.
var typed = regexp.MustCompile(`--[a-z][a-z-]+( [A-Z]{2,})?|\B'[^']+'|"[^"]*"|AUTOSURE: \w+|acp:COMMAND|` +
	`\B[./][a-z][\w./]*\b|autosure (apply|rebase|resume|watch)`)

// markdown turns a help text into a sentence of the page.
func markdown(help string) string {
	if help == "" {
		return ""
	}
	return typed.ReplaceAllString(strings.ToUpper(help[:1])+help[1:], "`$0`")
}

var defaultInHelp = regexp.MustCompile(` \(default: (.*?)\)`)

// splitDefault takes the default out of a help text. With none there, it is the given value.
func splitDefault(help, value string) (meaning, usual string) {
	if match := defaultInHelp.FindStringSubmatch(help); match != nil {
		return markdown(strings.Replace(help, match[0], "", 1)), typed.ReplaceAllString(match[1], "`$0`")
	}
	return markdown(help), value
}

func flagTable(flags *pflag.FlagSet) string {
	var rows [][]string
	flags.VisitAll(func(flag *pflag.Flag) {
		argument, help := pflag.UnquoteUsage(flag)
		if flag.NoOptDefVal != "" {
			argument = ""
		}
		name := code(strings.TrimSpace("--" + flag.Name + " " + argument))
		help, repeats := strings.CutSuffix(help, " (repeats)")
		if repeats {
			name += "…"
		}
		value := flag.DefValue
		if slices.Contains([]string{"false", "0", "0s", "[]"}, value) {
			value = ""
		}
		meaning, usual := splitDefault(help, value)
		rows = append(rows, []string{name, usual, meaning})
	})
	return table([]string{"Option", "Default", "Meaning"}, rows)
}

func commandSections() string {
	var index [][]string
	var sections strings.Builder
	for _, command := range visibleCommands(rootCommand(&env{})) {
		path := command.CommandPath()
		name := strings.TrimPrefix(path, "autosure ")
		link := fmt.Sprintf("[`%s`](#%s)", name, strings.ReplaceAll(path, " ", "-"))
		index = append(index, []string{link, markdown(command.Short)})
		fmt.Fprintf(&sections, "\n### %s\n\n`%s`: %s.\n", path, synopsis(command), markdown(command.Short))
		if command.Long != "" {
			fmt.Fprintf(&sections, "\n%s\n", markdown(command.Long))
		}
		if flags := flagsOf(command, ""); flags.HasFlags() {
			sections.WriteString("\n" + flagTable(flags))
		}
		if command.Name() == "run" || borrowsRunOptions(command) {
			sections.WriteString("\nIt also takes the [run options](#run-options).\n")
		}
	}
	return table([]string{"Command", "Does"}, index) + sections.String()
}

func runOptionSections() string {
	var sections []string
	for _, group := range optionGroups {
		sections = append(sections, "### "+group.title+"\n\n"+flagTable(flagsOf(runCommand(&env{}), group.name)))
	}
	return strings.Join(sections, "\n")
}

// setting is one key of the configuration, with its section and its default.
type setting struct {
	key   string
	tag   reflect.StructTag
	value reflect.Value
}

func settings(prefix string, section reflect.Value) (all []setting) {
	for field, value := range section.Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
		switch {
		case field.Anonymous:
			all = append(all, settings(prefix, value)...)
		case value.Kind() == reflect.Struct:
			all = append(all, settings(prefix+key+".", value)...)
		case key != "" && key != "-":
			all = append(all, setting{prefix + key, field.Tag, value})
		}
	}
	return all
}

func resumingTable() string {
	flags := map[config.Part][]string{}
	for _, option := range settings("", reflect.ValueOf(config.Options{})) {
		part := config.Part(option.tag.Get("part"))
		flags[part] = append(flags[part], config.FlagName(option.key))
	}
	shown := slices.Concat(flags[config.PartTerms], flags[config.PartLeeway])
	return table([]string{"A change", "Of"}, [][]string{
		{"Is refused", codeList(flags[config.PartJob])},
		{"Is refused once the checks have run on the base", codeList(flags[config.PartCheck])},
		{"Goes on the [attention list](#attention)", codeList(shown)},
		{"Just takes effect", "Any other option"},
	})
}

func configurationTable() string {
	var rows [][]string
	for _, s := range settings("", reflect.ValueOf(config.Default())) {
		if strings.HasPrefix(s.key, "run.") {
			continue
		}
		value := code(fmt.Sprint(s.value))
		switch {
		case s.value.Kind() != reflect.Bool && s.value.IsZero():
			value = ""
		case s.value.Kind() == reflect.String, s.value.Type() == reflect.TypeFor[config.Duration]():
			value = code(strconv.Quote(fmt.Sprint(s.value)))
		}
		help, ok := s.tag.Lookup("help")
		if !ok {
			help = undescribed + " in its help tag"
		}
		meaning, usual := splitDefault(help, value)
		rows = append(rows, []string{code(s.key), usual, meaning})
	}
	return table([]string{"Key", "Default", "Meaning"}, rows)
}

func trustSettings() string {
	var keys []string
	for _, s := range settings("", reflect.ValueOf(config.Default())) {
		switch trust := s.tag.Get("trust"); trust {
		case "":
		case "true":
			keys = append(keys, code(s.key))
		default:
			keys = append(keys, fmt.Sprintf("`%s` if it starts with `%s`", s.key, trust))
		}
	}
	return strings.Join(keys, ", ") + ".\n"
}

func exitCodes(s source) (rows [][]string) {
	codes := []int{exitCode(fault.AsUsage(io.EOF), io.Discard)}
	for _, status := range s.ofType("state.Status") {
		codes = append(codes, exitCode(ended(status), io.Discard))
	}
	slices.Sort(codes)
	for _, exit := range slices.Compact(codes) {
		rows = append(rows, []string{code(strconv.Itoa(exit))})
	}
	return rows
}

func tomlCommands(s source) (rows [][]string) {
	for _, verb := range s.ofType("inbox.Verb") {
		if inbox.Verb(verb) == inbox.Feedback { // no file can say it
			continue
		}
		keys, _ := inbox.Arguments(inbox.Verb(verb))
		list := "none"
		if len(keys) > 0 {
			list = codeList(slices.DeleteFunc(keys, func(key string) bool { return key == "id" }))
		}
		rows = append(rows, []string{code(verb), strings.Replace(list, "`run options`", "run options", 1)})
	}
	return rows
}

func jsonTable[T any]() generator {
	var rows [][]string
	for field := range reflect.TypeFor[T]().Fields() {
		key, optional := jsonKey(field)
		switch {
		case key == "":
		case optional:
			rows = append(rows, []string{code(key), "optional " + strings.TrimSuffix(jsonType(field.Type), " or null")})
		default:
			rows = append(rows, []string{code(key), jsonType(field.Type)})
		}
	}
	return described(rows, "Key", "Type", "Holds")
}

// jsonKey is empty for a field that is never printed.
func jsonKey(field reflect.StructField) (key string, optional bool) {
	key, _, optional = strings.Cut(field.Tag.Get("json"), ",")
	return strings.TrimPrefix(key, "-"), optional
}

func jsonType(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[time.Time]():
		return "time"
	case reflect.TypeFor[state.RunStatus](), reflect.TypeFor[state.RoundStatus](): // they have tables of their own
		return "objects"
	}
	switch t.Kind() {
	case reflect.Pointer:
		return jsonType(t.Elem()) + " or null"
	case reflect.Slice:
		return "list of " + jsonType(t.Elem())
	case reflect.Map:
		return "object"
	case reflect.String:
		return "text"
	case reflect.Bool:
		return "boolean"
	case reflect.Struct:
		var keys []string
		for field := range t.Fields() {
			if key, _ := jsonKey(field); key != "" {
				keys = append(keys, key)
			}
		}
		return code("{" + strings.Join(keys, ", ") + "}")
	default:
		return "number"
	}
}
