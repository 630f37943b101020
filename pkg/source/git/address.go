// Package git reads commits from Git servers into memory, within limits, with neither a git program nor a disk.
package git

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	schemeHTTPS = "https"
	schemeHTTP  = "http"
	schemeSSH   = "ssh"
	schemeGit   = "git"
)

// scpLike is SSH's short form, [user@]host:path.
var scpLike = regexp.MustCompile(`^(?:([^@/:]+)@)?([^@/:\s]+):([^@]+)$`)

// Address is where a repository is.
type Address struct {
	// url has a relative path if it was written in the short form.
	url  url.URL
	text string
}

// ParseAddress reads a URL to clone. An error does not quote it, since it may hold a password.
func ParseAddress(text string) (Address, error) {
	u, err := url.Parse(text)
	if short := scpLike.FindStringSubmatch(text); short != nil && !strings.Contains(text, "://") && !strings.EqualFold(short[2], "file") {
		u, err = &url.URL{Scheme: schemeSSH, User: url.User(short[1]), Host: short[2], Path: short[3]}, nil
	}
	if err != nil || !slices.Contains([]string{schemeHTTPS, schemeHTTP, schemeSSH, schemeGit}, u.Scheme) || u.Hostname() == "" {
		return Address{}, errors.New("must be an https://, ssh://, git:// or http:// URL, or user@host:path")
	}
	switch _, hasPassword := u.User.Password(); {
	case hasPassword:
		return Address{}, errors.New("must hold no password: put that in the Secret of clientSecretName")
	case strings.ContainsAny(text, "?#") || strings.ContainsFunc(u.Path, unicode.IsControl) || strings.TrimSpace(text) != text:
		return Address{}, errors.New("must have no query, fragment, control character or space at either end")
	case strings.Trim(u.Path, "/") == "" || u.Path[0] == '-' || slices.Contains(strings.Split(u.Path, "/"), ".."):
		return Address{}, errors.New(`must have the path of a repository, with no ".." in it`)
	}
	return Address{url: *u, text: text}, nil
}

// IsSSH says that the server's host key is needed.
func (a Address) IsSSH() bool { return a.url.Scheme == schemeSSH }

func (a Address) hostPort(defaultPort string) string {
	return net.JoinHostPort(a.url.Hostname(), cmp.Or(a.url.Port(), defaultPort))
}

// sshHosts are the hosts that serve another's repositories over SSH.
var sshHosts = map[string]string{
	"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com", "altssh.bitbucket.org": "bitbucket.org",
	"ssh.dev.azure.com": azureHost, "vs-ssh.visualstudio.com": azureHost,
}

const azureHost = "dev.azure.com"

// Identity is the same for all the URLs of a repository on one host, whatever their scheme, user, port and case.
func (a Address) Identity() string {
	host := strings.ToLower(a.url.Hostname())
	host = cmp.Or(sshHosts[host], host)
	// Azure DevOps escapes spaces in the short form too.
	path := strings.TrimSuffix(strings.Trim(strings.ReplaceAll(strings.ToLower(a.url.Path), "%20", " "), "/"), ".git")
	if organization, old := strings.CutSuffix(host, ".visualstudio.com"); old {
		host, path = azureHost, organization+"/"+path
	}
	if host != azureHost {
		return host + "/" + path
	}
	parts := slices.DeleteFunc(strings.Split(path, "/"), func(part string) bool { return part == "_git" || part == "defaultcollection" })
	if a.IsSSH() && len(parts) > 0 && parts[0] == "v3" {
		parts = parts[1:]
	}
	if len(parts) == 2 {
		// A URL may leave out the project if that is named like the repository.
		parts = append(parts, parts[1])
	}
	return host + "/" + strings.Join(parts, "/")
}
