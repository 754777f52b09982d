package waves

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/migration/ssis"
)

// linkCalls finds the package that each call means.
func (s *survey) linkCalls() {
	byName := map[string][]*Package{}
	for _, p := range s.Packages {
		name := strings.ToLower(path.Base(p.Path))
		byName[name] = append(byName[name], p)
	}

	for _, p := range s.Packages {
		for _, call := range p.found.Calls {
			s.linkCall(p, call, byName[strings.ToLower(call.File)])
		}
	}
}

// linkCall chooses the callee among namesakes, the packages that have the call's file name.
func (s *survey) linkCall(caller *Package, call ssis.Call, namesakes []*Package) {
	besidePath := path.Join(path.Dir(caller.Path), call.File)
	callee := s.packageAt(besidePath)
	if !call.SameProject {
		namesakes = closestByFolders(namesakes, call.Folders)
		switch {
		case slices.Contains(namesakes, callee):
			// The one beside the caller is the likeliest.
		case allAlike(namesakes):
			callee = namesakes[0]
		default:
			callee = nil
		}
	}

	caller.callees = append(caller.callees, callee)
	if callee != nil {
		caller.Calls = append(caller.Calls, callee.Path)
		for _, parameter := range call.Parameters {
			callee.setByCaller[parameter] = true
		}
		return
	}

	caller.Calls = append(caller.Calls, besidePath)
	caller.possibleCallees = append(caller.possibleCallees, namesakes...)
	switch {
	case call.SameProject:
		caller.addUnknown(ssis.HidesProjectCalls, "what "+besidePath+" does, which it calls and which is not there")
	case len(namesakes) == 0:
		caller.addUnknown(ssis.HidesCalls, "what "+besidePath+" does, which it calls and which is not there")
	default:
		caller.addUnknown(ssis.HidesReads, "which of the packages named "+call.File+" it calls")
	}
}

// closestByFolders returns the packages whose paths end in the most of a call's folders.
func closestByFolders(packages []*Package, folders []string) []*Package {
	var closest []*Package
	most := 0
	for _, p := range packages {
		shared := sharedSuffix(strings.Split(path.Dir(p.Path), "/"), folders)
		if shared > most {
			most = shared
			closest = nil
		}
		if shared == most {
			closest = append(closest, p)
		}
	}
	return closest
}

// sharedSuffix counts the folders in which two paths end alike, in any case.
func sharedSuffix(a, b []string) int {
	shared := 0
	for shared < min(len(a), len(b)) && strings.EqualFold(a[len(a)-1-shared], b[len(b)-1-shared]) {
		shared++
	}
	return shared
}

// allAlike reports whether there are packages, and it makes no difference which of them runs.
func allAlike(packages []*Package) bool {
	if len(packages) == 0 {
		return false
	}

	first := packages[0].found
	for _, p := range packages[1:] {
		same := p.found.Fingerprint == first.Fingerprint && maps.Equal(p.found.Settings, first.Settings)
		if !same || p.Error != "" || len(p.found.Calls) > 0 {
			return false
		}
	}
	return true
}
