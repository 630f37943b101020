package git

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"path"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// hostKeys are what a known_hosts file says of one host. The knownhosts package would do, but that it reads only from a disk.
type hostKeys struct {
	trusted, authorities, revoked []ssh.PublicKey
}

func parseHostKeys(text, hostPort string) (hostKeys, error) {
	var keys hostKeys
	host, number := strings.ToLower(knownhosts.Normalize(hostPort)), 0
	for line := range strings.Lines(text) {
		number++
		marker, patterns, key, _, _, err := ssh.ParseKnownHosts([]byte(line))
		switch {
		case errors.Is(err, io.EOF):
		case err != nil || !slices.Contains([]string{"", "revoked", "cert-authority"}, marker):
			return keys, fmt.Errorf("line %d of %s is not a host and a key, as ssh-keyscan prints them", number, KnownHostsKey)
		case !matchesHost(patterns, host):
		case marker == "revoked":
			keys.revoked = append(keys.revoked, key)
		case marker == "cert-authority":
			keys.authorities = append(keys.authorities, key)
		default:
			keys.trusted = append(keys.trusted, key)
		}
	}
	if len(keys.trusted)+len(keys.authorities) == 0 {
		return keys, fmt.Errorf("no host key is known for %s: put what ssh-keyscan prints in the Secret's %s", host, KnownHostsKey)
	}
	return keys, nil
}

func matchesHost(patterns []string, host string) (matched bool) {
	literalBrackets := strings.NewReplacer("[", `\[`, "]", `\]`)
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		hit, _ := path.Match(literalBrackets.Replace(strings.ToLower(pattern)), host)
		if hashed, isHashed := strings.CutPrefix(pattern, "|1|"); isHashed {
			salt, sum, _ := strings.Cut(hashed, "|")
			key, err := base64.StdEncoding.DecodeString(salt)
			mac := hmac.New(sha1.New, key)
			mac.Write([]byte(host))
			hit = err == nil && base64.StdEncoding.EncodeToString(mac.Sum(nil)) == sum
		}
		if hit && negated {
			return false
		}
		matched = matched || hit
	}
	return matched
}

// algorithms keeps a server that has several keys from offering one that is not listed.
func (k hostKeys) algorithms() []string {
	if len(k.authorities) > 0 {
		return nil
	}
	var names []string
	for _, key := range k.trusted {
		if key.Type() == ssh.KeyAlgoRSA {
			names = append(names, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
		}
		names = append(names, key.Type())
	}
	return names
}

func (k hostKeys) check(host string, remote net.Addr, offered ssh.PublicKey) error {
	accepted := func(keys []ssh.PublicKey, key ssh.PublicKey) bool {
		same := func(other ssh.PublicKey) bool { return bytes.Equal(other.Marshal(), key.Marshal()) }
		return slices.ContainsFunc(keys, same) && !slices.ContainsFunc(k.revoked, same)
	}
	checker := ssh.CertChecker{
		IsHostAuthority: func(authority ssh.PublicKey, _ string) bool { return accepted(k.authorities, authority) },
		IsRevoked: func(certificate *ssh.Certificate) bool {
			return !accepted([]ssh.PublicKey{certificate.Key}, certificate.Key)
		},
		HostKeyFallback: func(_ string, _ net.Addr, key ssh.PublicKey) error {
			if !accepted(k.trusted, key) {
				return fmt.Errorf("the server's host key %s is not the one in %s", ssh.FingerprintSHA256(key), KnownHostsKey)
			}
			return nil
		},
	}
	return checker.CheckHostKey(host, remote, offered)
}
