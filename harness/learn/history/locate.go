package history

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/agent/transcript"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/fspath"
)

// locate lists the files of the chosen sources.
func (im *importer) locate(ctx context.Context, root string) ([]file, error) {
	if im.Memory != "" {
		return im.locateNamed(ctx)
	}
	var files []file
	if im.reads(Markdown) {
		files = im.notesIn(filepath.Join(root, "memory"))
	}
	for _, source := range []Source{Claude, Codex, OpenClaw} {
		if im.reads(source) {
			for _, place := range transcript.Folders(transcript.Format(source)) {
				files = append(files, im.transcriptsIn(ctx, source, place)...)
			}
		}
	}
	return files, ctx.Err()
}

// locateNamed lists Options.Memory. Where it may hold several kinds of history, each file says which it is.
func (im *importer) locateNamed(ctx context.Context) ([]file, error) {
	place, err := filepath.Abs(im.Memory)
	if err != nil {
		return nil, err
	}
	var files []file
	if im.reads(Markdown) && (len(im.Sources) == 1 || isNotesName(place) || isFolder(place)) {
		files = im.notesIn(place)
	}
	for _, source := range []Source{Claude, Codex, OpenClaw} {
		if !im.reads(source) {
			continue
		}
		for _, f := range im.transcriptsIn(ctx, source, place) {
			format, known := f.Format, f.Session != "" || im.marks[im.key(f)].First != ""
			if !known {
				format, known = transcript.Detect(ctx, f.Path)
			}
			if known && format != f.Format && len(im.Sources) == 1 && !isFolder(place) {
				return nil, fault.Usage("{1} was written by {2}, not {3}; use --source {2}", im.Memory, format, source)
			}
			if format == f.Format || !known && len(im.Sources) == 1 {
				files = append(files, f)
			}
		}
	}
	if len(files) == 0 {
		im.warn(fact.Error("{1} holds no notes (*.md) or transcripts (*.jsonl) of the chosen sources", im.Memory))
	}
	return files, ctx.Err()
}

func (im *importer) transcriptsIn(ctx context.Context, source Source, place string) []file {
	listed, err := transcript.List(ctx, transcript.Format(source), place)
	im.warn(err)
	var files []file
	for _, l := range listed {
		switch {
		case !l.Discarded() || l.Path == fspath.Real(place):
			files = append(files, file{l, source})
		case im.wants(l.Modified):
			im.Discarded++
		}
	}
	return files
}

// workspaceOf gives the workspace of the OpenClaw agent that a conversation belongs to, or "".
func (im *importer) workspaceOf(ctx context.Context, f file) string {
	agent := filepath.Dir(f.Path)
	if _, known := im.workspaces[agent]; !known {
		im.workspaces[agent] = transcript.Workspace(ctx, f.Source)
	}
	return im.workspaces[agent]
}

// isOurAgent reports whether an OpenClaw agent that works in a folder of the checkout is the one that learns.
// The workspaces of other agents often lie inside or beside that one's.
func (im *importer) isOurAgent(root, workspace string) bool {
	ours := filepath.Join(root, im.Documents)
	_, err := os.Stat(filepath.Join(ours, "SOUL.md"))
	return err != nil || fspath.Real(workspace) == fspath.Real(ours)
}

// notesIn does not follow links below place: in a cloned repository they could lead to any private file.
func (im *importer) notesIn(place string) []file {
	if im.Memory != "" {
		place = fspath.Real(place)
	}
	var files []file
	im.warn(filepath.WalkDir(place, func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			if !errors.Is(err, fs.ErrNotExist) {
				im.warn(err)
			}
		case d.IsDir() && path != place && strings.HasPrefix(d.Name(), "."):
			return filepath.SkipDir
		case d.Type().IsRegular() && (isNotesName(path) || path == place && im.Memory != ""):
			info, err := d.Info()
			im.warn(err)
			if err == nil {
				files = append(
					files,
					file{
						transcript.Listed{
							Source: transcript.Source{Path: path}, End: info.Size(), Modified: info.ModTime(),
						},
						Markdown,
					},
				)
			}
		}
		return nil
	}))
	return files
}

func isNotesName(path string) bool {
	return slices.Contains([]string{".md", ".markdown"}, strings.ToLower(filepath.Ext(path)))
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
