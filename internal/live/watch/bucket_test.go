package watch

import (
	"testing"
	"time"

	"github.com/hatbus/hatbus/internal/testtool"
)

func TestBucket(t *testing.T) {
	server := testtool.S3(t)
	testtool.Setenv(t, server.Env()...)
	s := open(t, newHub(t), Options{Location: "s3://lake/orders", Settle: 10 * time.Millisecond, ListEvery: time.Hour})
	_, err := s.List(t.Context())
	wantError(t, err, "there is no such bucket")

	server.Create(t, "lake")
	objects, err := s.List(t.Context())
	check(t, err)
	want(t, objects, nil)

	const name = "dt=2026-03-01/$(x) ; y.csv"
	server.Put(t, "lake", "orders/dt=2026-03-01/_SUCCESS", "")
	server.Put(t, "lake", "orders/"+name, "one")
	server.Put(t, "lake", "orders/_delta_log/20260301.json", "side")
	server.Put(t, "lake", "refunds/dt=2026-03-01/a.csv", "other")
	reports := start(t, s)
	reports.wantNext(t, "+"+name+" +dt=2026-03-01/_SUCCESS")

	// The size is the same, and so may the second be.
	server.Put(t, "lake", "orders/"+name, "two")
	s.Hint()
	reports.wantNext(t, "+"+name)

	server.Remove(t, "lake", "orders/"+name)
	s.Hint()
	reports.wantNext(t, "-"+name)
}
