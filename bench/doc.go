// Package bench measures hatbus beside its peers. Each benchmark runs both
// sides and reports their ratio; docs/performance.md has the figures.
package bench
