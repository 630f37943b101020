package gittest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Author is that of every commit.
const Author = "Platform Team <platform@example.com>"

// Link, at the start of a file's content, makes the file a symbolic link to the rest.
const Link = "link to "

// environment keeps the user's configuration, and any repository that the tests run in, away from git.
func environment() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
}

func command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	git := exec.CommandContext(ctx, "git", args...)
	git.Dir, git.Env = dir, environment()
	return git
}

// Repo is one of a server's repositories. Its default branch is "trunk".
type Repo struct{ Name, dir string }

// NewRepo makes an empty repository.
func (s *Server) NewRepo(name string) (*Repo, error) {
	r := &Repo{Name: name, dir: filepath.Join(s.dir, name)}
	if err := os.MkdirAll(r.dir, 0o755); err != nil {
		return nil, err
	}
	_, err := r.Git("", "init", "--quiet", "--bare", "--template=", "--initial-branch=trunk")
	return r, err
}

// Git runs git in the repository, and returns what it prints.
func (r *Repo) Git(stdin string, args ...string) (string, error) {
	git := command(context.Background(), r.dir, append([]string{"-c", "user.name=Platform Team", "-c", "user.email=platform@example.com"}, args...)...)
	git.Stdin = strings.NewReader(stdin)
	output, err := git.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, output)
	}
	return strings.TrimSpace(string(output)), nil
}

// Commit puts on a branch a commit that has just these files, and returns its hash. With no parent, that is a force push.
func (r *Repo) Commit(branch, parent, message string, files map[string]string) (string, error) {
	var stream strings.Builder
	fmt.Fprintf(&stream, "commit refs/heads/%s\nmark :1\ncommitter %s now\ndata %d\n%s\n", branch, Author, len(message), message)
	if parent != "" {
		fmt.Fprintf(&stream, "from %s\ndeleteall\n", parent)
	}
	for name, content := range files {
		mode := "100644"
		if target, isLink := strings.CutPrefix(content, Link); isLink {
			mode, content = "120000", target
		}
		fmt.Fprintf(&stream, "M %s inline %s\ndata %d\n%s\n", mode, name, len(content), content)
	}
	return r.Git(stream.String()+"\nget-mark :1\n", "fast-import", "--quiet", "--force", "--date-format=now")
}
