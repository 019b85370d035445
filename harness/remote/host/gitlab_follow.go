package host

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/autosure/autosure/state/text"
)

func gitLabPages[T any](read func(gitlab.ListOptions) ([]T, *gitlab.Response, error)) ([]T, error) {
	return allPages(func(page int) ([]T, int, error) {
		items, resp, err := read(gitlab.ListOptions{Page: int64(page), PerPage: longPage})
		if err != nil {
			return nil, 0, err
		}
		return items, nextPage(page, len(items), int(resp.NextPage)), nil
	})
}

func (g gitLab) issue(ctx context.Context, number int64) (Issue, error) {
	found, _, err := g.client.Issues.GetIssue(g.path, number, gitlab.WithContext(ctx))
	if err != nil {
		return Issue{}, err
	}
	notes, err := gitLabPages(func(page gitlab.ListOptions) ([]*gitlab.Note, *gitlab.Response, error) {
		options := &gitlab.ListIssueNotesOptions{ListOptions: page}
		return g.client.Notes.ListIssueNotes(g.path, number, options, gitlab.WithContext(ctx))
	})
	author := cmp.Or(found.Author, &gitlab.IssueAuthor{})
	return Issue{
		Number: number, URL: found.WebURL, Title: found.Title, Body: found.Description,
		Author: User{author.ID, author.Username}, Comments: gitLabComments(notes, ""),
	}, err
}

func (g gitLab) comments(ctx context.Context, pull int64) (comments []Comment, err error) {
	discussions, err := gitLabPages(func(page gitlab.ListOptions) ([]*gitlab.Discussion, *gitlab.Response, error) {
		options := &gitlab.ListMergeRequestDiscussionsOptions{ListOptions: page}
		return g.client.Discussions.ListMergeRequestDiscussions(g.path, pull, options, gitlab.WithContext(ctx))
	})
	for _, discussion := range discussions {
		thread := discussion.ID
		if discussion.IndividualNote {
			thread = ""
		}
		comments = append(comments, gitLabComments(discussion.Notes, thread)...)
	}
	return comments, err
}

// gitLabComments leaves out what GitLab itself wrote, and internal notes, which a public answer could give away.
func gitLabComments(notes []*gitlab.Note, thread string) (comments []Comment) {
	for _, note := range notes {
		if note == nil || note.System || note.Internal {
			continue
		}
		at := cmp.Or(note.Position, &gitlab.NotePosition{})
		comments = append(comments, Comment{
			Key: fmt.Sprint("note-", note.ID), Author: User{note.Author.ID, note.Author.Username}, Body: note.Body,
			Written: *cmp.Or(note.CreatedAt, &time.Time{}), Thread: thread, Settled: note.Resolved,
			File: cmp.Or(at.NewPath, at.OldPath), Line: int(cmp.Or(at.NewLine, -at.OldLine)),
		})
	}
	return comments
}

func (g gitLab) reply(ctx context.Context, pull int64, thread, body string) (err error) {
	if thread == "" {
		note := &gitlab.CreateMergeRequestNoteOptions{Body: &body}
		_, _, err = g.client.Notes.CreateMergeRequestNote(g.path, pull, note, gitlab.WithContext(ctx))
		return err
	}
	note := &gitlab.AddMergeRequestDiscussionNoteOptions{Body: &body}
	_, _, err = g.client.Discussions.AddMergeRequestDiscussionNote(g.path, pull, thread, note, gitlab.WithContext(ctx))
	return err
}

func (g gitLab) mayWrite(ctx context.Context, user User, _ int64) (bool, error) {
	member, _, err := g.client.ProjectMembers.GetInheritedProjectMember(g.path, user.ID, gitlab.WithContext(ctx))
	switch {
	case refusedWith(err, http.StatusNotFound):
		return false, nil
	case refusedWith(err, http.StatusForbidden):
		return false, ErrAccessUnknown
	case err != nil:
		return false, err
	}
	return member.AccessLevel >= gitlab.DeveloperPermissions, nil
}

// checks reads the merge request's own pipeline, which may run in a fork, and on a merge of the commit.
func (g gitLab) checks(ctx context.Context, pull int64, commit string) (checks []Check, err error) {
	request, _, err := g.client.MergeRequests.GetMergeRequest(g.path, pull, nil, gitlab.WithContext(ctx))
	if err != nil || request.HeadPipeline == nil || request.HeadPipeline.Status != "failed" {
		return nil, err // a pipeline has failed only once all its jobs have ended
	}
	pipeline := request.HeadPipeline
	if pipeline.SHA != commit {
		merge, _, err := g.client.Commits.GetCommit(pipeline.ProjectID, pipeline.SHA, nil, gitlab.WithContext(ctx))
		if withheld(err) || err == nil && !slices.Contains(merge.ParentIDs, commit) {
			return nil, nil // it is that of an earlier push
		}
		if err != nil {
			return nil, err
		}
	}
	statuses, err := gitLabPages(func(page gitlab.ListOptions) ([]*gitlab.CommitStatus, *gitlab.Response, error) {
		options := &gitlab.GetCommitStatusesOptions{PipelineID: &pipeline.ID, ListOptions: page}
		return g.client.Commits.GetCommitStatuses(pipeline.ProjectID, pipeline.SHA, options, gitlab.WithContext(ctx))
	})
	if err != nil && !withheld(err) { // A project can keep its jobs from those who are no members.
		return nil, err
	}
	for _, s := range statuses {
		if s.Status == "failed" && !s.AllowFailure {
			checks = append(checks, Check{Name: s.Name, Summary: s.Description, job: s.ID, project: pipeline.ProjectID})
		}
	}
	if len(checks) == 0 {
		checks = []Check{{Name: "pipeline", Summary: pipeline.YamlErrors}}
	}
	return checks, nil
}

func (g gitLab) log(ctx context.Context, _ string, check Check) (string, error) {
	if check.job == 0 {
		return "", nil
	}
	trace, _, err := g.client.Jobs.GetTraceFile(check.project, check.job, gitlab.WithContext(ctx))
	if err != nil {
		return "", err // an outside status is no job, and has none
	}
	data, err := io.ReadAll(trace)
	return text.Decode(data), err
}
