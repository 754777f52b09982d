package sink

// markUnfinished names the periods that Tally.Unfinished counts: those that ran, and lack the output of some task.
func (s *Sink) markUnfinished() {
	for period := range s.periods {
		ran := s.runs.periods[period].started > 0
		s.periods[period].Unfinished = ran && s.lacksOutput(period)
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
