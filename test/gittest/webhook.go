package gittest

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
)

// Notify calls a listener as GitHub does after a push to a repository's default branch, and returns the answer's status.
func Notify(ctx context.Context, listener, secret, repository, commit string) (int, error) {
	body := fmt.Sprintf(`{"ref":"refs/heads/trunk","after":%q,"repository":{"clone_url":%q}}`, commit, repository)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+listener, strings.NewReader(body))
	if err != nil {
		return 0, err
	}
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	request.Header.Set("X-GitHub-Event", "push")
	request.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}
