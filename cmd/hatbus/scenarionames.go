package main

import (
	"fmt"

	"github.com/hatbus/hatbus/scenarios"
)

// namedScenario is a scenario with the name under which it is shown, which no other of the command has.
type namedScenario struct {
	*scenarios.Scenario
	name string
}

// nameApart gives the scenarios that share a name what was typed for them instead, such as their paths. If that is the
// same too, the later ones get a number. typed has an entry for each of the first scenarios.
func nameApart(all []*scenarios.Scenario, typed []string) []namedScenario {
	uses := map[string]int{}
	for _, scenario := range all {
		uses[scenario.Name()]++
	}

	named := make([]namedScenario, len(all))
	taken := map[string]bool{}
	for i, scenario := range all {
		wanted := scenario.Name()
		if uses[wanted] > 1 && i < len(typed) {
			wanted = typed[i]
		}

		name := wanted
		for number := 2; taken[name]; number++ {
			name = fmt.Sprintf("%s #%d", wanted, number)
		}
		taken[name] = true
		named[i] = namedScenario{Scenario: scenario, name: name}
	}
	return named
}
