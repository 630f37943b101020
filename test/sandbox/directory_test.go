package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

func TestANewRunRemovesWhatTheLastLeftAndNothingElse(t *testing.T) {
	dir := t.TempDir()
	first, err := openDirectory(dir)
	must(t, err)
	ours, err := first.claim("logs/hub.log")
	must(t, err)
	theirs := filepath.Join(dir, "logs", "notes.txt")
	must(t, os.WriteFile(ours, nil, 0o600))
	must(t, os.WriteFile(theirs, nil, 0o600))
	first.close()

	second, err := openDirectory(dir)
	must(t, err)
	defer second.close()
	if _, err := os.Stat(ours); !os.IsNotExist(err) {
		t.Errorf("the last run's log is still there: %v", err)
	}
	_, err = os.Stat(theirs)
	must(t, err)
}

func TestAUsersFileIsNeitherOverwrittenNorRemovedLater(t *testing.T) {
	dir := t.TempDir()
	theirs := filepath.Join(dir, "hub.kubeconfig")
	must(t, os.WriteFile(theirs, []byte("mine"), 0o600))
	for range 2 {
		d, err := openDirectory(dir)
		must(t, err)
		_, err = d.claim("hub.kubeconfig")
		wantError(t, err, "hub.kubeconfig already exists")
		d.close()
	}
}

func TestADirectoryHoldsOneSandboxAtATime(t *testing.T) {
	dir := t.TempDir()
	first, err := openDirectory(dir)
	must(t, err)
	defer first.close()
	_, err = openDirectory(dir)
	wantError(t, err, "another sandbox is running")
}

func TestAnInventoryOfAnotherFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, inventoryName), []byte("my list\nphotos\n"), 0o600))
	_, err := openDirectory(dir)
	wantError(t, err, "choose another directory")
}
