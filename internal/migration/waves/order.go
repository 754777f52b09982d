package waves

import "slices"

// Job is a package or a model. Its tables are numbers from 0, and Calls indexes the jobs.
type Job struct{ Reads, Writes, Calls []int }

// Order returns each job's wave, from 0: one after that of every job that it calls, or that writes what it reads.
// It also numbers the cycles, and gives jobs of one cycle the same number.
func Order(jobs []Job) (wave, cycle []int) {
	// Tables are nodes too, or a table of many writers and readers would take their product in edges.
	needs := make([][]int, len(jobs))
	node := func(table int) int {
		for len(needs) <= len(jobs)+table {
			needs = append(needs, nil)
		}
		return len(jobs) + table
	}
	for i, job := range jobs {
		needs[i] = slices.Clone(job.Calls)
		for _, table := range job.Reads {
			at := node(table)
			needs[i] = append(needs[i], at)
		}
		for _, table := range job.Writes {
			at := node(table)
			needs[at] = append(needs[at], i)
		}
	}

	// Tarjan's algorithm finishes each cycle after all that it needs. after is the first wave that may follow a finished node.
	number, lowest, after, cycles := make([]int, len(needs)), make([]int, len(needs)), make([]int, len(needs)), make([]int, len(needs))
	var (
		stack []int
		count int
		visit func(int)
	)
	visit = func(n int) {
		count++
		number[n], lowest[n] = count, count
		bottom := len(stack)
		stack = append(stack, n)
		for _, need := range needs[n] {
			if number[need] == 0 {
				visit(need)
			}
			if cycles[need] == 0 {
				lowest[n] = min(lowest[n], lowest[need])
			}
		}
		if lowest[n] < number[n] {
			return
		}
		members, first := stack[bottom:], 0
		for _, member := range members {
			for _, need := range needs[member] {
				first = max(first, after[need])
			}
		}
		if slices.Min(members) < len(jobs) {
			first++
		}
		for _, member := range members {
			after[member], cycles[member] = first, number[n]
		}
		stack = stack[:bottom]
	}
	wave = make([]int, len(jobs))
	for i := range jobs {
		if number[i] == 0 {
			visit(i)
		}
		wave[i] = after[i] - 1
	}
	return wave, cycles[:len(jobs)]
}
