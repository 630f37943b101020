package git

import (
	"context"
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"k8s.io/client-go/util/keyutil"
)

const (
	// appUser goes with an installation's token.
	appUser = "x-access-token"
	// tokenMargin is how long before its end a token is replaced.
	tokenMargin = 5 * time.Minute
)

// An App is named by its number or its client ID.
var appName = regexp.MustCompile(`^\w[\w.]*$`)

func (r Remote) isApp() bool {
	return r.value(appIDKey)+r.value(appInstallationKey)+r.value(appPrivateKeyKey) != ""
}

func (r Remote) appKey() (*rsa.PrivateKey, error) {
	for _, key := range []string{appIDKey, appInstallationKey} {
		if !appName.MatchString(r.value(key)) {
			return nil, fmt.Errorf("the Secret's %s is missing, or is not an ID", key)
		}
	}
	// Without a key of this type, it does not matter why.
	parsed, _ := keyutil.ParsePrivateKeyPEM([]byte(r.value(appPrivateKeyKey)))
	if key, ok := parsed.(*rsa.PrivateKey); ok {
		return key, nil
	}
	return nil, fmt.Errorf("the Secret's %s is not an RSA private key in PEM", appPrivateKeyKey)
}

// githubAPI follows from the repository's host, so that an App's signature goes to no other party.
func (a Address) githubAPI() string {
	if host := strings.ToLower(a.url.Host); host == "github.com" || strings.HasSuffix(host, ".ghe.com") {
		return "https://api." + host
	}
	return "https://" + a.url.Host + "/api/v3"
}

// appJWT is dated a minute back, in case GitHub's clock is behind, and lasts less than the ten minutes that GitHub allows.
func (r Remote) appJWT(now time.Time) (string, error) {
	key, err := r.appKey()
	if err != nil {
		return "", err
	}
	encode := base64.RawURLEncoding.EncodeToString
	claims := fmt.Appendf(nil, `{"iat":%d,"exp":%d,"iss":%q}`, now.Add(-time.Minute).Unix(), now.Add(5*time.Minute).Unix(), r.value(appIDKey))
	signed := encode([]byte(`{"alg":"RS256","typ":"JWT"}`)) + "." + encode(claims)
	digest := sha256.Sum256([]byte(signed))
	signature, err := rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:])
	return signed + "." + encode(signature), err
}

// appToken returns an installation's token, which may only read contents.
func (c *Client) appToken(ctx context.Context, client *http.Client, r Remote) (string, error) {
	if token, found := c.tokens.Get(r.key()); found {
		return token.(string), nil
	}
	jwt, err := r.appJWT(time.Now())
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.githubAPI()+"/app/installations/"+r.value(appInstallationKey)+"/access_tokens",
		strings.NewReader(`{"permissions":{"contents":"read"}}`))
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+jwt)
	request.Header.Set("Accept", "application/vnd.github+json")
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return "", fmt.Errorf("asking for the GitHub App's token: %w", err)
	}
	defer response.Body.Close()
	var answer struct {
		Token     string    `json:"token"`
		ExpiresAt time.Time `json:"expires_at"`
	}
	if response.StatusCode != http.StatusCreated || json.NewDecoder(response.Body).Decode(&answer) != nil || answer.Token == "" {
		return "", fmt.Errorf("%w: GitHub gives the App no token (%s): check its IDs, its key, and that it may read contents", ErrRefused, statusOf(response))
	}
	c.tokens.Set(r.key(), answer.Token, time.Until(answer.ExpiresAt)-tokenMargin)
	return answer.Token, nil
}
