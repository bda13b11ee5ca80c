package rig

import (
	"testing"
	"time"
)

func TestPercentileIsByNearestRank(t *testing.T) {
	sorted := []time.Duration{time.Second, 2 * time.Second, 3 * time.Second, 4 * time.Second}
	if p50, p99 := Percentile(sorted, 50), Percentile(sorted, 99); p50 != 2*time.Second || p99 != 4*time.Second {
		t.Fatalf("p50 is %v and p99 %v", p50, p99)
	}
}
