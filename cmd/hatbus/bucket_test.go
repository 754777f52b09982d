package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/hatbus/hatbus/internal/testtool"
)

func TestRehearsalsListABucketOnce(t *testing.T) {
	t.Parallel()
	server := testtool.S3(t)
	server.Create(t, "lake")
	server.KeepVersions(t, "lake")
	for day := range 20 {
		server.Put(t, "lake", fmt.Sprintf("orders/dt=2026-03-%02d/$(x) ; y.csv", day+1), "first")
	}
	server.Put(t, "lake", "orders/dt=2026-03-01/$(x) ; y.csv", "second")

	var requests atomic.Int32
	proxy := httputil.NewSingleHostReverseProxy(need(url.Parse(server.URL)))
	counter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		proxy.ServeHTTP(w, r)
	}))
	defer counter.Close()
	env := testtool.S3Env(counter.URL, testtool.S3Admin, server.Secret)
	hatbus := func(args ...string) *process {
		return start(t, "env", slices.Concat(env, []string{need(exec.LookPath("hatbus"))}, args)...)
	}

	const location = "s3://lake/orders"
	scenario := writeFile(t, "orders.yaml", "sources: [{name: orders, arrivals: "+location+"}]\n"+
		"triggers: [{kind: event}]\ntasks: [{name: load, reads: [orders]}]\n")
	runs := writeFile(t, "runs.csv", "period,started_at\n2026-03-01,2026-03-02T01:00:00Z\n")
	tuned := filepath.Join(t.TempDir(), "tuned.yaml")
	for _, args := range [][]string{
		{"run", "--scenario", scenario, "--in-memory"},
		{"compare", "--arrivals", location, "--in-memory"},
		{"tune", "--scenario", scenario, "--out", tuned},
		{"audit", "--arrivals", location, "--runs", runs},
	} {
		wantWords(t, hatbus(args...).exits(0), location+", read as a bucket: 21 arrivals in 20 days")
		if count := requests.Swap(0); count != 1 {
			t.Errorf("%s made %d requests", args[0], count)
		}
	}
	wantWords(t, string(need(os.ReadFile(tuned))), "arrivals: "+location+"\n")

	wantWords(t, hatbus("run", "--arrivals", "s3://missing/orders").exits(2), "there is no such bucket")
}
