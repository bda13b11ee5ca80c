package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/feedforager/forager/scripts/rig"
)

// workerVariable makes this program act as the contender that it names.
const workerVariable = "BENCH_WORKER"

// order asks a worker for one round. Only the first has any fields set.
type order struct {
	URLsByHost [][]string `json:"urls_by_host,omitempty"`
	TrustPEM   []byte     `json:"trust_pem,omitempty"`
}

// findings is a worker's answer, once the round is over.
type findings struct {
	NewGUIDs []string `json:"new_guids"`
}

// worker is the limit or the script, run as a child so that its CPU can be counted apart.
type worker struct {
	process         *rig.Process
	orders, answers *os.File
	sites           *sites
	guids           []string
}

func startWorker(ctx context.Context, name string, s *sites, _ options) (contender, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	stdin, orders, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	answers, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, orders.Close())
	}
	defer stdout.Close()
	process, err := rig.Start(ctx, rig.Command{
		Name: name, Path: self, Env: []string{workerVariable + "=" + name}, Stdin: stdin, Stdout: stdout,
	})
	if err != nil {
		return nil, errors.Join(err, orders.Close(), answers.Close())
	}
	return &worker{process: process, orders: orders, answers: answers, sites: s}, nil
}

func (w *worker) processes() []*rig.Process { return []*rig.Process{w.process} }

func (w *worker) load(ctx context.Context) error {
	return w.carryOut(ctx, order{URLsByHost: w.sites.urlsByHost(), TrustPEM: w.sites.web.CertificatePEM()})
}

func (w *worker) poll(ctx context.Context, _ int) error { return w.carryOut(ctx, order{}) }

func (w *worker) carryOut(ctx context.Context, next order) error {
	defer context.AfterFunc(ctx, w.process.Kill)()
	if err := json.NewEncoder(w.orders).Encode(next); err != nil {
		return fmt.Errorf("send an order: %w", err)
	}
	var found findings
	if err := json.NewDecoder(w.answers).Decode(&found); err != nil {
		return fmt.Errorf("read the findings: %w", errors.Join(context.Cause(ctx), err))
	}
	w.guids = append(w.guids, found.NewGUIDs...)
	return nil
}

func (w *worker) announced(context.Context) ([]string, error) { return w.guids, nil }

// audit has nothing to do, because a worker exits at its first failed fetch.
func (w *worker) audit(context.Context) error { return nil }

func (w *worker) close() {
	w.process.Close()
	_ = w.orders.Close()
	_ = w.answers.Close()
}
