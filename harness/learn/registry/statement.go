package registry

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

// Documents are the only files that a cognition proposal may change.
func Documents() []string { return []string{"IDENTITY.md", "SOUL.md", "AGENTS.md", "USER.md"} }

// heading opens the section of a document that collects approved statements.
const heading = "## Learned"

func stageStatement(repo *git.Repo, tree git.Hash, p state.Proposal) (git.Hash, error) {
	if p.Kind == state.ProposalLesson && (!p.Proved() || path.Ext(p.Document) != ".md") {
		return "", fact.Error("{1}: proposal {2} is no tested line for a skill; reject it and propose again",
			ErrUntested, p.ID)
	}
	if p.Kind == state.ProposalCognition && !slices.Contains(Documents(), path.Base(p.Document)) {
		return "", fact.Error("{1} is not a file that takes rules; reject proposal {2}", fact.Quoted(p.Document), p.ID)
	}
	if p.Text == "" {
		return "", fact.Error("this clone lacks {1}, which holds the text; approve it where it was proposed, "+
			"or merge its pull request", state.ProposalBranch(p.ID))
	}
	file, before, err := readDocument(repo, tree, p.Document)
	if err != nil {
		return "", err
	}
	after := addStatement(before, p.Text)
	statement := Statement{
		Proposal:   p.ID,
		Document:   p.Document,
		Text:       p.Text,
		Confidence: p.Confidence,
		Active:     true,
		Added:      after != before,
	}
	file.Data = []byte(after)
	return write(repo, tree, state.StatementFile(p.ID), statement, file)
}

// RollBack gives tree without the statement's line. A line that a person has reworded is theirs, and stays.
func (s Statement) RollBack(repo *git.Repo, tree git.Hash) (_ git.Hash, removed bool, _ error) {
	file, before, err := readDocument(repo, tree, s.Document)
	if err != nil {
		return "", false, err
	}
	var edits []git.Edit
	after := removeStatement(before, s.Text)
	if s.Added && after != before {
		file.Data, file.Delete = []byte(after), after == ""
		edits = append(edits, file)
	}
	s.Active = false
	tree, err = write(repo, tree, state.StatementFile(s.Proposal), s, edits...)
	return tree, len(edits) > 0, err
}

// readDocument gives a document's text and the edit that would replace it. It follows a link within
// the tree, because AGENTS.md is often one.
func readDocument(repo *git.Repo, tree git.Hash, name string) (git.Edit, string, error) {
	for range 4 {
		if err := checkPaths(name); err != nil {
			return git.Edit{}, "", err
		}
		file, err := repo.Lookup(tree, name)
		if errors.Is(err, fs.ErrNotExist) {
			return git.Edit{Path: name}, "", nil
		} else if err != nil {
			return git.Edit{}, "", err
		}
		data, err := repo.ReadBlob(file.Hash)
		switch {
		case err != nil:
			return git.Edit{}, "", fact.Error("cannot read {1}: {2}", name, err)
		case !utf8.Valid(data):
			return git.Edit{}, "", fact.Error("{1} is not UTF-8; save it as UTF-8 and commit it first", name)
		case file.Mode != git.ModeSymlink:
			return git.Edit{Path: name, Mode: file.Mode}, string(data), nil
		case path.IsAbs(string(data)):
			return git.Edit{}, "", fact.Error("{1} is a link out of the repository; replace it with a file", name)
		}
		name = path.Join(path.Dir(name), string(data))
	}
	return git.Edit{}, "", fact.Error("{1} is behind too many links; replace them with a file", name)
}

func bullet(statement string) string { return "- " + text.Line(statement, 2000) }

// gist is what is left of a line without its list mark, case, spacing and punctuation.
func gist(line string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, text.Fold(line))
}

func blank(line string) bool { return strings.TrimSpace(line) == "" }

// section gives the lines that the learned section spans, without trailing blank ones. Start is -1 if there is none.
func section(lines []string) (start, end int) {
	start = slices.IndexFunc(lines, func(line string) bool { return strings.Trim(line, "\uFEFF \r\n") == heading })
	end = start + 1
	for i := end; i < len(lines) && !strings.HasPrefix(lines[i], "#"); i++ {
		if !blank(lines[i]) {
			end = i + 1
		}
	}
	return start, end
}

// addStatement adds a line to the learned section, in the document's own line ends, unless some line says it already.
func addStatement(document, statement string) string {
	lines, want := slices.Collect(strings.Lines(document)), gist(statement)
	if slices.ContainsFunc(lines, func(line string) bool { return gist(line) == want }) {
		return document
	}
	eol := "\n"
	if strings.Contains(document, "\r\n") {
		eol = "\r\n"
	}
	added := bullet(statement) + eol
	start, end := section(lines)
	if start < 0 {
		end, added = len(lines), heading+eol+eol+added
	}
	if start < 0 && end > 0 || end == start+1 && start >= 0 {
		added = eol + added
	}
	if end > 0 && !strings.HasSuffix(lines[end-1], "\n") {
		added = eol + added
	}
	return strings.Join(slices.Insert(lines, end, added), "")
}

// removeStatement takes out the line that addStatement made, and the heading when nothing is left below it.
func removeStatement(document, statement string) string {
	lines := slices.Collect(strings.Lines(document))
	i := slices.IndexFunc(lines, func(line string) bool { return strings.TrimRight(line, "\r\n") == bullet(statement) })
	if i < 0 {
		return document
	}
	lines = slices.Delete(lines, i, i+1)
	start, end := section(lines)
	if start >= 0 && end == start+1 && i == start+2 {
		if start > 0 && blank(lines[start-1]) {
			start--
		}
		lines = slices.Delete(lines, start, i)
	}
	return strings.Join(lines, "")
}

// WithLessons gives a copy of the package whose SKILL.md has the lines in its learned section.
func (p Package) WithLessons(lines ...string) Package {
	manifest := string(p[Manifest])
	for _, line := range lines {
		manifest = addStatement(manifest, line)
	}
	amended := maps.Clone(p)
	amended[Manifest] = []byte(manifest)
	return amended
}
