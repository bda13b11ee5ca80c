package rig

import (
	"context"
)

// Team is Forager processes that start together, since replicas race and one may wait for another.
type Team []*Forager

// StartTeam runs a process for each config, and waits until all are ready.
func StartTeam(ctx context.Context, configs ...Config) (team Team, err error) {
	for i := 0; i < len(configs) && err == nil; i++ {
		var member *Forager
		if member, err = launchForager(configs[i]); err == nil {
			team = append(team, member)
		}
	}
	for i := 0; i < len(team) && err == nil; i++ {
		err = team[i].WaitReady(ctx)
	}
	if err != nil {
		for _, member := range team {
			member.Close()
		}
	}
	return team, err
}
