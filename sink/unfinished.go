package sink

// markUnfinished names the periods that Tally.Unfinished counts: those that ran, and lack the output of some task.
func (s *Sink) markUnfinished() {
	if s.periods == nil {
		return
	}

	ran := make([]bool, len(s.periods))
	for i := range s.runs {
		ran[s.runs[i].period] = true
	}

	for period := range s.periods {
		s.periods[period].Unfinished = ran[period] && s.lacksOutput(period)
	}
}

func (s *Sink) lacksOutput(period int) bool {
	for task := range s.plan.Tasks {
		if !s.output(period, task).committed {
			return true
		}
	}
	return false
}
