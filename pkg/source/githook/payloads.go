package githook

import "github.com/wheelwright-ocm/wheelwright/pkg/source/git"

// payload is the little that matters of a host's JSON.
type payload interface {
	// read fills in the refs that were pushed, and returns the repository's URLs.
	read(refs map[string]string) []string
}

// oneRef is a push of a host that calls once for each ref.
type oneRef struct{ Ref, After string }

type githubPush struct {
	oneRef
	Repository struct {
		HTML  string `json:"html_url"`
		Clone string `json:"clone_url"`
		SSH   string `json:"ssh_url"`
	}
}

func (p *githubPush) read(refs map[string]string) []string {
	refs[p.Ref] = p.After
	return []string{p.Repository.HTML, p.Repository.Clone, p.Repository.SSH}
}

type gitlabPush struct {
	oneRef
	Project struct {
		Web   string `json:"web_url"`
		Clone string `json:"git_http_url"`
		SSH   string `json:"git_ssh_url"`
	}
}

func (p *gitlabPush) read(refs map[string]string) []string {
	refs[p.Ref] = p.After
	return []string{p.Project.Web, p.Project.Clone, p.Project.SSH}
}

type link struct{ Href string }

type bitbucketPush struct {
	Repository struct{ Links struct{ HTML link } }
	Push       struct {
		Changes []struct {
			// New is null for a ref that was deleted.
			New struct {
				Type, Name string
				Target     struct{ Hash string }
			}
		}
	}
}

func (p *bitbucketPush) read(refs map[string]string) []string {
	for _, change := range p.Push.Changes {
		switch ref := change.New; ref.Type {
		case "branch":
			refs[git.BranchPrefix+ref.Name] = ref.Target.Hash
		case "tag", "annotated_tag":
			refs[git.TagPrefix+ref.Name] = ref.Target.Hash
		}
	}
	return []string{p.Repository.Links.HTML.Href}
}

type bitbucketServerPush struct {
	Repository struct{ Links struct{ Clone []link } }
	Changes    []struct{ RefID, ToHash string }
}

func (p *bitbucketServerPush) read(refs map[string]string) (links []string) {
	for _, change := range p.Changes {
		refs[change.RefID] = change.ToHash
	}
	for _, clone := range p.Repository.Links.Clone {
		links = append(links, clone.Href)
	}
	return links
}

type azurePush struct {
	Resource struct {
		RefUpdates []struct{ Name, NewObjectID string }
		Repository struct{ RemoteURL string }
	}
}

func (p *azurePush) read(refs map[string]string) []string {
	for _, update := range p.Resource.RefUpdates {
		refs[update.Name] = update.NewObjectID
	}
	return []string{p.Resource.Repository.RemoteURL}
}
