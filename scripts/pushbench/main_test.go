package main

import (
	"testing"
)

func TestEveryPushIsTimed(t *testing.T) {
	delays, err := measure(t.Context(), settings{feeds: 2, pushes: 10, rate: 100})
	if err != nil || len(delays) != 10 {
		t.Fatalf("got %v, %v", delays, err)
	}
}
