package memory

import (
	"strings"
	"testing"
)

func TestOnlyWhatCannotFitIsRefused(t *testing.T) {
	if err := Check(small / 4); err != nil {
		t.Errorf("64 MB: %v", err)
	}
	if err := Check(1e15); err == nil || !strings.Contains(err.Error(), "8e+06 GB more") {
		t.Errorf("8 PB: %v", err)
	}
}
