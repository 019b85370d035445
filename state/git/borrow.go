package git

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// BorrowerBranch is the only branch of a repository made from Borrower.
const BorrowerBranch = "refs/heads/work"

// Borrower gives the files, by path within its .git, of a repository that reads this one's objects
// and treats files as this one does. It has the tags, for builds that run `git describe`,
// but no remote, hook or credential. Its packed-refs file lacks only the branch.
func (r *Repo) Borrower() (map[string]string, error) {
	tags, err := r.Refs("refs/tags/")
	if err != nil {
		return nil, err
	}
	var refs strings.Builder
	for _, name := range slices.Sorted(maps.Keys(tags)) {
		fmt.Fprintf(&refs, "%s %s\n", tags[name], name)
	}
	_, exclude := r.RuleText("ignore")
	_, attributes := r.RuleText("attributes")
	files := map[string]string{
		"HEAD":                    "ref: " + BorrowerBranch + "\n",
		"config":                  r.borrowerConfig(),
		"objects/info/alternates": quotePath(r.objectsDir()) + "\n",
		"shallow":                 readText(filepath.Join(r.CommonDir, "shallow")),
		"info/exclude":            exclude,
		"info/attributes":         attributes,
	}
	maps.DeleteFunc(files, func(_, content string) bool { return content == "" })
	files["packed-refs"] = refs.String()
	return files, nil
}

func (r *Repo) borrowerConfig() string {
	who := r.identity("author", time.Time{})
	settings := map[string]string{
		"core.repositoryformatversion": "0", "core.sparsecheckout": "false", "core.fsmonitor": "false",
		"gc.auto": "0", "maintenance.auto": "false",
		"commit.gpgsign": "false", "user.name": who.Name, "user.email": who.Email,
	}
	shared := []string{"core.autocrlf", "core.eol", "core.filemode", "core.symlinks", "core.ignorecase",
		"core.precomposeunicode", "core.excludesfile", "core.attributesfile"}
	for key, value := range r.config.values() {
		if strings.HasPrefix(key, "filter.") || slices.Contains(shared, key) {
			settings[key] = value
		}
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		dot := strings.LastIndex(key, ".")
		section, subsection, nested := strings.Cut(key[:dot], ".")
		if nested {
			section += ` "` + quote.Replace(subsection) + `"`
		}
		fmt.Fprintf(&text, "[%s]\n\t%s = \"%s\"\n", section, key[dot+1:], quote.Replace(settings[key]))
	}
	return text.String()
}
