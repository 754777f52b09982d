package report

// SplitMigrations sets apart the two kinds of result, which are judged by different things.
func SplitMigrations(results []Result) (pipelines, migrations []Result) {
	for _, r := range results {
		if IsMigration(r) {
			migrations = append(migrations, r)
		} else {
			pipelines = append(pipelines, r)
		}
	}
	return pipelines, migrations
}

// GroupsOf gathers the results that have the same key, in order.
func GroupsOf(results []Result, key func(Result) string) (groups [][]Result) {
	index := map[string]int{}
	for _, r := range results {
		k := key(r)
		if _, seen := index[k]; !seen {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], r)
	}
	return groups
}
